"""The saved models of learned bonuses."""

from sqlalchemy import Column, Connection, LargeBinary, Table, Text, select

from goexplore_service.storage.tables import metadata, run_column

bonus_models = Table(
    "bonus_models",
    metadata,
    run_column(),
    Column("bonus", Text, primary_key=True),
    Column("model", LargeBinary, nullable=False),
)


def load_model(connection: Connection, run_id: int, bonus: str) -> bytes | None:
    query = select(bonus_models.c.model).filter_by(run_id=run_id, bonus=bonus)
    model: bytes | None = connection.scalar(query)
    return model


def save_model(connection: Connection, run_id: int, bonus: str, model: bytes) -> None:
    connection.execute(bonus_models.delete().filter_by(run_id=run_id, bonus=bonus))
    connection.execute(bonus_models.insert(), {"run_id": run_id, "bonus": bonus, "model": model})
