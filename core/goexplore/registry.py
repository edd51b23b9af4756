"""Names for plug-ins. A request can only name what is registered here; it never brings code."""

import importlib
import runpy
import sys
from collections.abc import Iterable
from importlib.metadata import entry_points
from pathlib import Path
from pkgutil import resolve_name
from typing import Generic, TypeVar

from goexplore.errors import InvalidInputError, unknown_name

T = TypeVar("T")


class Registry(Generic[T]):
    """Classes by name: built in, from an entry-point group, or registered by a plug-in."""

    def __init__(self, kind: str, entry_point_group: str, built_in: dict[str, str]) -> None:
        self._kind = kind
        self._group = entry_point_group
        self._targets: dict[str, str | type[T]] = dict(built_in)
        self._has_entry_points = False

    def register(self, name: str, plugin: type[T]) -> None:
        self._targets[name] = plugin

    def names(self) -> list[str]:
        if not self._has_entry_points:
            self._targets = {
                point.name: point.value for point in entry_points(group=self._group)
            } | self._targets
            self._has_entry_points = True
        return sorted(self._targets)

    def canonical(self, name: str) -> str:
        """The registered spelling of `name`, whatever its case and separators."""
        if name in self._targets:
            return name
        for known in self.names():
            if known.casefold().replace("_", "-") == name.strip().casefold().replace("_", "-"):
                return known
        raise InvalidInputError(unknown_name(self._kind, name, self.names()))

    def __getitem__(self, name: str) -> type[T]:
        target = self._targets[self.canonical(name)]
        return resolve_name(target) if isinstance(target, str) else target


def load_plugins(plugins: Iterable[str]) -> None:
    """Run the operator's plug-ins, each a Python file or a module name."""
    # A script may name itself for the sake of other processes; here it has run already.
    script = Path(getattr(sys.modules["__main__"], "__file__", "")).resolve()
    for plugin in plugins:
        try:
            if not plugin.endswith(".py"):
                importlib.import_module(plugin)
            elif Path(plugin).resolve() != script:
                runpy.run_path(plugin, run_name=Path(plugin).stem)
        except Exception as error:
            raise InvalidInputError(f"The plug-in {plugin!r} failed to load: {error!r}.") from error
