"""Works out what a new run is made of."""

import platform
from importlib.metadata import version

from msgspec import Struct

import goexplore
from goexplore.heuristics import HEURISTICS
from goexplore.models import RunDefinition
from goexplore.protocol import Root
from goexplore.representations import REPRESENTATIONS, make_representation
from goexplore.representations.choice import default_cells
from goexplore.representations.features import FeatureReader
from goexplore.settings import RunSettings
from goexplore.simulators import make_simulator


class NewRun(Struct):
    settings: RunSettings
    """With every name in its registered spelling and every option filled in."""
    definition: RunDefinition
    root: Root
    root_features: list[int]
    default_cells: str


def define_run(settings: RunSettings) -> NewRun:
    # These load the emulator, which the API process must not do by importing this module.
    from goexplore.checking import require_determinism
    from goexplore.simulators.names import find_environment

    environment = find_environment(settings.env, settings.frame_skip, settings.seed, settings.env_options)
    simulator = make_simulator(environment)
    cells = REPRESENTATIONS.canonical(settings.representation(default_cells(simulator)))
    representation = make_representation(cells, settings.cell_options, simulator)
    features = FeatureReader(representation)
    heuristic = HEURISTICS.canonical(settings.heuristic)
    require_determinism(environment, cells, settings.cell_options)
    resolved = {
        "env": environment.name,
        "frame_skip": environment.frame_skip,
        "cells": cells,
        "cell_options": representation.options.model_dump(mode="json"),
        "heuristic": heuristic,
        "heuristic_options": HEURISTICS[heuristic]
        .Options.parse(settings.heuristic_options)
        .model_dump(mode="json"),
    }
    versions = {"goexplore": goexplore.__version__, "python": platform.python_version()}
    definition = RunDefinition(
        environment=environment,
        traits=simulator.traits,
        feature_names=list(representation.feature_names),
        label_names=features.label_names,
        versions=versions | {library: version(library) for library in ("ale-py", "gymnasium", "numpy")},
    )
    root = Root(simulator.snapshot(), simulator.frame().to_bytes())
    return NewRun(
        settings.model_copy(update=resolved), definition, root, features.read(), default_cells(simulator)
    )
