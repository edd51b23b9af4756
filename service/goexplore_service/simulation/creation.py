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
from goexplore_service.simulation.returning import check_returning, default_return_cells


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

    restores = settings.return_by == "restore"
    # A policy's actions stick frame by frame, so the archive of its run counts single frames.
    frame_skip = settings.frame_skip if restores else 1
    environment = find_environment(settings.env, frame_skip, settings.seed, settings.env_options)
    simulator = make_simulator(environment)
    usual_cells = default_cells(simulator) if restores else default_return_cells(simulator)
    cells = REPRESENTATIONS.canonical(settings.representation(usual_cells))
    representation = make_representation(cells, settings.cell_options, simulator)
    features = FeatureReader(representation)
    heuristic = HEURISTICS.canonical(settings.heuristic)
    if restores:
        require_determinism(environment, cells, settings.cell_options)
    else:
        check_returning(settings, cells)
    resolved = {
        "env": environment.name,
        "frame_skip": settings.frame_skip if environment.family == "atari" else 1,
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
    return NewRun(settings.model_copy(update=resolved), definition, root, features.read(), usual_cells)
