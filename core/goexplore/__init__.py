"""Go-Explore that you can install, watch and trust."""

from pkgutil import resolve_name
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from goexplore.client import Client as Client
    from goexplore.errors import GoExploreError as GoExploreError
    from goexplore.heuristics import Heuristic as Heuristic
    from goexplore.heuristics import LocalHeuristic as LocalHeuristic
    from goexplore.options import Options as Options
    from goexplore.representations import Representation as Representation
    from goexplore.representations.functions import cell_function as cell_function
    from goexplore.settings import RunSettings as RunSettings

__version__ = "0.1.0"

# Loaded on first use, so that `goexplore --help` does not wait for NumPy and pydantic.
_MODULES = {
    "Client": "client",
    "GoExploreError": "errors",
    "Heuristic": "heuristics",
    "LocalHeuristic": "heuristics",
    "Options": "options",
    "Representation": "representations",
    "RunSettings": "settings",
    "cell_function": "representations.functions",
}


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module 'goexplore' has no attribute {name!r}")
    return resolve_name(f"goexplore.{_MODULES[name]}:{name}")
