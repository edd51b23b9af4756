"""Which run a set of settings means."""

import json
from typing import Any

from goexplore.errors import ConflictError
from goexplore.merge import digest
from goexplore.settings import RunSettings
from goexplore_service.simulation.creation import NewRun

CHANGEABLE = {"frames", "heuristic", "heuristic_options"}


def default_name(asked: RunSettings, new: NewRun) -> str:
    """The same settings always give the same name, so the same command resumes its run."""
    settings = new.settings
    usual = RunSettings(env=settings.env, preset=settings.preset, return_by=settings.return_by).with_preset()
    parts = [settings.env]
    if settings.cells != usual.representation(new.default_cells):
        parts.append(settings.cells or "")
    if settings.return_by != "restore":
        parts.append(settings.return_by)
    if settings.preset != "default":
        parts.append(settings.preset)
    if settings.heuristic != usual.heuristic:
        parts.append(settings.heuristic)
    if settings.seed:
        parts.append(f"seed{settings.seed}")
    named = {"env", "name", "cells", "preset", "heuristic", "seed", "frames"}
    given = asked.model_dump(mode="json", exclude=named, exclude_unset=True)
    rest = {name: value for name, value in given.items() if getattr(asked, name) != getattr(usual, name)}
    if rest:
        parts.append(f"{digest(json.dumps(rest, sort_keys=True).encode()):016x}"[-6:])
    return "-".join(parts)[-200:]


def check_resumable(name: str, stored: RunSettings, asked: RunSettings, resolved: RunSettings) -> None:
    """Refuse to carry a run on under settings that contradict its own."""
    given = asked.model_dump(exclude_unset=True, exclude_none=True, exclude={"name", *CHANGEABLE})
    if difference := _first_difference(given, stored.model_dump(), resolved.model_dump()):
        setting, old, new = difference
        raise ConflictError(
            f"The run {name!r} has {setting} {old!r}, not {new!r}; give the new one another name."
        )


def _first_difference(given: dict[str, Any], old: Any, new: Any) -> tuple[str, Any, Any] | None:
    for name, value in given.items():
        name = name if name in new else name.replace("-", "_")
        if isinstance(value, dict) and isinstance(old.get(name), dict):
            if inner := _first_difference(value, old[name], new[name]):
                return f"{name}.{inner[0]}", inner[1], inner[2]
        elif old.get(name) != new.get(name):
            return name, old.get(name), new.get(name)
    return None
