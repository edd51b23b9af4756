"""Action lists as people save them: JSON, a table, bare values or a NumPy array."""

import csv
import json
import re
import unicodedata
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
from pydantic import AliasChoices, BaseModel, Field, JsonValue, ValidationError

from goexplore.environment import Action, ActionSpace, ContinuousActions, DiscreteActions
from goexplore.errors import InvalidInputError, validation_message

MAX_FILE_BYTES = 64 * 2**20
_ACTION_COLUMN = re.compile(r"actions?|action[ _]?\d+")
# A comment needs its space, or a row that opens with a spreadsheet's #N/A would vanish.
_EMPTY_OR_COMMENT = re.compile(r'[\s,;"]*|\s*#( .*)?')
_NAME_COLUMN = re.compile(r"action[ _]?name")


class ActionFile(BaseModel):
    """A list of actions. An exported trajectory also says where they were played."""

    actions: list[Any]
    format_version: int | None = None
    env: str | None = Field(None, validation_alias=AliasChoices("env", "rom"))
    frame_skip: int | None = None
    seed: int | None = None
    env_options: dict[str, JsonValue] | None = None
    score: float | None = None


def read_action_file(path: Path) -> ActionFile:
    if path.stat().st_size > MAX_FILE_BYTES:
        raise InvalidInputError(f"{path} is larger than {MAX_FILE_BYTES // 2**20} MiB.")
    try:
        if path.suffix.lower() == ".npy":
            contents = np.load(path, allow_pickle=False).tolist()
        else:
            text = path.read_text("utf-8-sig").strip()
            contents = json.loads(text) if text.startswith(("[", "{")) else _read_table(text)
        file = ActionFile.model_validate(contents if isinstance(contents, dict) else {"actions": contents})
    except ValidationError as error:
        raise InvalidInputError(f"{path}: {validation_message(error.errors())}") from None
    except UnicodeDecodeError:
        raise InvalidInputError(f"{path} is not UTF-8 text; save it as UTF-8.") from None
    except (ValueError, EOFError, RecursionError, csv.Error) as error:
        raise InvalidInputError(f"{path} cannot be read: {str(error).rstrip('.')}.") from None
    if not file.actions:
        raise InvalidInputError(f"{path} holds no actions.")
    return file


def _read_table(text: str) -> list[list[str]]:
    """The action columns under a header if there is one, and otherwise every value on each line."""
    text = unicodedata.normalize("NFKC", text).replace("\N{MINUS SIGN}", "-")
    lines = [line for line in text.splitlines() if not _EMPTY_OR_COMMENT.fullmatch(line)]
    for number, line in enumerate(lines):
        delimiter = max(",;\t|", key=line.count)
        header = [name.strip().lower() for name in next(csv.reader([line], delimiter=delimiter))]
        for pattern in (_ACTION_COLUMN, _NAME_COLUMN):
            if columns := [index for index, name in enumerate(header) if pattern.fullmatch(name)]:
                columns.sort(key=lambda index: int(re.sub(r"\D", "", header[index]) or 0))
                rows = csv.reader(lines[number + 1 :], delimiter=delimiter, skipinitialspace=True)
                return [_pick(row, columns, len(header), delimiter) for row in rows]
    return [re.findall(r'[^\s,;"]+', line) for line in lines]


def _pick(row: list[str], columns: list[int], width: int, delimiter: str) -> list[str]:
    if len(row) <= max(columns) or any(value.strip() for value in row[width:]):
        raise ValueError(f"the row {delimiter.join(row)!r} does not match the header")
    # A spreadsheet that separates with semicolons writes decimal commas.
    return [row[column].strip().replace(",", ".") for column in columns]


def interpret(values: Sequence[Any], space: ActionSpace, by_position: bool = False) -> list[Action]:
    """A file's values as a simulator's actions."""
    if isinstance(space, ContinuousActions):
        return _continuous(values, space)
    if len(values) > 1 and any(isinstance(row, list) and len(row) > 1 for row in values):
        rows = [str(row).replace("'", "") for row in values]
        if not set(rows) <= set(space.names) and len({len(np.ravel(row)) for row in values}) == 1:
            raise InvalidInputError(
                "The file has several columns; name the one to read `action` in a header."
            )
        values = rows if set(rows) <= set(space.names) else values
    flat = [value for row in values for value in (row if isinstance(row, list) else [row])]
    known: dict[object, int] = {name.casefold(): index for index, name in enumerate(space.names)}
    known |= {index if by_position else code: index for index, code in enumerate(space.codes)}
    return [_discrete(value, number, known, space) for number, value in enumerate(flat, 1)]


def _discrete(value: Any, number: int, known: dict[object, int], space: DiscreteActions) -> int:
    spelling: object = str(value).strip().casefold()
    with suppress(ValueError):
        spelling = float(str(value))
    if spelling not in known:
        choices = [
            name if name == str(code) else f"{code} ({name})"
            for code, name in zip(space.codes[:20], space.names, strict=False)
        ]
        hint = (
            ""
            if space.codes == list(range(len(space.codes)))
            else "; for positions in that list, add --positions"
        )
        raise InvalidInputError(
            f"Action {number} is {value!r}, which is not one of {', '.join(choices)}{hint}."
        )
    return known[spelling]


def _continuous(values: Sequence[Any], space: ContinuousActions) -> list[Action]:
    size = len(space.low)
    if size == 1 and len(values) == 1:
        values = np.ravel(values[0]).tolist()
    actions = []
    for number, value in enumerate(values, 1):
        try:
            action = np.array(value, np.float32).reshape(space.shape)
            space.check(space.encode([action]))
        except (ValueError, TypeError):
            needed = f"{size} number(s) from {space.low} to {space.high}"
            raise InvalidInputError(f"Action {number} is {value!r}, but must be {needed}.") from None
        actions.append(action)
    return actions
