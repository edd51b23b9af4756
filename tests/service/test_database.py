"""One service to a database, whatever happens to it, and databases of other releases."""

import threading
from contextlib import closing, suppress
from pathlib import Path

import httpx
import pytest
from sqlalchemy import inspect, text

from goexplore import Client
from goexplore.errors import AlreadyServedError, InvalidInputError, UnavailableError
from goexplore_service.storage.database import Database
from goexplore_service.storage.engines import database_url, make_engine
from tests.support.databases import Postgres
from tests.support.services import serve, wait_for


def execute(location, statement):
    engine = make_engine(database_url(location))
    with engine.begin() as connection:
        result = connection.execute(text(statement))
        rows = result.all() if result.returns_rows else None
    engine.dispose()
    return rows


def contents(location):
    if "://" not in location:
        return {file.name: file.read_bytes() for file in Path(location).parent.iterdir()}
    engine = make_engine(database_url(location))
    names = inspect(engine).get_table_names()
    engine.dispose()
    return {name: execute(location, f"SELECT xmin::text, * FROM {name}") for name in names}


def lock_holders(location):
    query = "SELECT pid FROM pg_locks JOIN pg_database ON database = oid WHERE locktype = 'advisory'"
    return execute(location, f"{query} AND datname = current_database()")


def answers(database):
    with suppress(UnavailableError):
        database.ping()
        return True
    return False


@pytest.fixture(scope="module")
def restartable():
    with closing(Postgres()) as server:
        yield server


def test_a_second_service_is_told_where_the_first_is(database):
    with serve(database) as first, pytest.raises(AlreadyServedError) as refusal:
        Database(database)
    assert refusal.value.url == first.url
    Database(database).close()


def test_of_services_that_start_together_one_wins(database):
    opened, refused, start = [], [], threading.Barrier(4)

    def open_it():
        start.wait()
        try:
            opened.append(Database(database))
        except AlreadyServedError as error:
            refused.append(error)

    threads = [threading.Thread(target=open_it) for _ in range(start.parties)]
    for step in ("start", "join"):
        for thread in threads:
            getattr(thread, step)()
    assert (len(opened), len(refused)) == (1, 3)
    opened[0].close()


def test_an_idle_service_takes_its_lock_again_after_a_restart_of_postgresql(restartable):
    location = restartable.new_database()
    with serve(location) as server, httpx.Client(base_url=server.url, trust_env=False, timeout=120) as http:
        restartable.stop()
        assert [http.get(path).status_code for path in ("/health", "/ready", "/api/v1/runs")] == [
            200,
            503,
            503,
        ]
        assert "goexplore_database_up 0.0" in http.get("/metrics").text
        restartable.start()
        wait_for(lambda: lock_holders(location))
        with pytest.raises(AlreadyServedError):
            Database(location)
        with Client(server.url, patience=60) as client:
            assert client.runs() == []


def test_a_service_never_writes_again_once_a_rival_has_had_the_database(postgres, monkeypatch):
    monkeypatch.setattr("goexplore_service.storage.database.WATCH_SECONDS", 3600)
    location = postgres.new_database()
    with closing(Database(location)) as first:
        with first.read(), first.read():
            pass
        one, other = lock_holders(location)
        execute(location, f"SELECT pg_terminate_backend({one.pid}, 60000)")
        with pytest.raises(AlreadyServedError):
            Database(location)
        execute(location, f"SELECT pg_terminate_backend({other.pid}, 60000)")
        Database(location).close()

        assert not any(answers(first) for _ in range(3))
        assert first.is_lost.is_set()
        with pytest.raises(UnavailableError, match="took the database over"), first.write():
            pass
        Database(location).close()


@pytest.mark.parametrize(
    ("statements", "reason"),
    [
        (["CREATE TABLE invoices (id INTEGER)"], "another program's tables"),
        (
            [
                "CREATE TABLE goexplore_version (version_num TEXT)",
                "INSERT INTO goexplore_version VALUES ('9999')",
                "CREATE TABLE service (url TEXT)",
                "INSERT INTO service VALUES ('http://127.0.0.1:1')",
            ],
            "newer release",
        ),
    ],
)
def test_a_database_that_this_release_does_not_know_is_refused_untouched(database, statements, reason):
    for statement in statements:
        execute(database, statement)
    before = contents(database)
    with pytest.raises(InvalidInputError, match=reason):
        serve(database)
    assert contents(database) == before


def test_a_new_file_that_holds_only_a_policy_is_kept(tmp_path):
    file = tmp_path / "test.db"
    Database(str(file)).close()
    assert not list(tmp_path.iterdir())
    with closing(Database(str(file))):
        execute(
            str(file), "INSERT INTO jobs (status, heard_at, lapses, details) VALUES ('finished', 0, 0, '{}')"
        )
    assert file.exists()
