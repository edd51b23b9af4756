"""Heuristics that prefer what has rarely been seen. Their bonuses are in `goexplore_explore.bonuses`."""

from pydantic import Field

from goexplore.heuristics.learned import LearnedHeuristic, LearnedOptions, NetworkOptions

_HASH_PAPER = "Tang et al. 2017, #Exploration: A Study of Count-Based Exploration"


class CtsOptions(LearnedOptions):
    depth: int = Field(2, ge=0, le=3)
    """Neighbouring pixels in each context. Each one makes the model eight times larger."""
    train_ratio: float = Field(0.05, gt=0, le=1)
    """The share of visited frames that the model counts."""


class Cts(LearnedHeuristic):
    """Pseudo-counts from a context tree for each pixel."""

    name = "cts"
    family = "Pseudo-counts"
    paper = "Bellemare et al. 2016, Unifying Count-Based Exploration and Intrinsic Motivation"
    Options = CtsOptions
    learner = "goexplore_explore.bonuses.cts:Cts"
    needs_pictures = True


class PixelCnnOptions(LearnedOptions):
    learning_rate: float = Field(1e-3, gt=0, le=1)
    """RMSProp's step size."""
    train_ratio: float = Field(0.01, gt=0, le=1)
    """The share of visited frames that the model trains on, one at a time."""
    gain_scale: float = Field(0.1, gt=0, le=100)
    """The paper's c, which scales the prediction gain."""


class PixelCnn(LearnedHeuristic):
    """Pseudo-counts from the prediction gain of a small PixelCNN."""

    name = "pixelcnn"
    family = "Pseudo-counts"
    paper = "Ostrovski et al. 2017, Count-Based Exploration with Neural Density Models"
    Options = PixelCnnOptions
    learner = "goexplore_explore.bonuses.pixelcnn:PixelCnn"
    needs_pictures = True


class GmmOptions(LearnedOptions):
    components: int = Field(16, ge=1, le=256)
    """Gaussians in the mixture."""


class Gmm(LearnedHeuristic):
    """Pseudo-counts from a Gaussian mixture over fixed features."""

    name = "gmm"
    family = "Pseudo-counts"
    paper = "Zhao and Tresp 2018, Curiosity-Driven Experience Prioritization via Density Estimation"
    Options = GmmOptions
    learner = "goexplore_explore.bonuses.gmm:Gmm"


class SimHashOptions(LearnedOptions):
    bits: int = Field(16, ge=1, le=62)
    """The length of a code. With too many, every cell has its own and this is plain counting."""


class SimHash(LearnedHeuristic):
    """Counts shared by cells whose observations have the same random-projection hash."""

    name = "simhash"
    family = "Hashing"
    paper = _HASH_PAPER
    Options = SimHashOptions
    learner = "goexplore_explore.bonuses.hashing:SimHash"


class AeHashOptions(SimHashOptions, NetworkOptions):
    binary_weight: float = Field(10.0, ge=0, le=1e4)
    """The paper's lambda: how hard the code is pushed towards 0 or 1."""


class AeHash(LearnedHeuristic):
    """Counts shared by cells with the same hash of an autoencoder's binary code."""

    name = "ae-hash"
    family = "Hashing"
    paper = _HASH_PAPER
    Options = AeHashOptions
    learner = "goexplore_explore.bonuses.hashing:AeHash"


class DoraOptions(LearnedOptions):
    gamma: float = Field(0.9, ge=0, lt=1)
    """How far unexplored successors keep a cell's count low. At 0 it counts visits."""
    alpha: float = Field(0.1, gt=0, lt=1)
    """The step size of the E-values."""


class Dora(LearnedHeuristic):
    """Counts from E-values, which stay low wherever unexplored cells lie ahead."""

    name = "dora"
    family = "Random networks"
    paper = "Choshen et al. 2018, DORA The Explorer"
    Options = DoraOptions
    learner = "goexplore_explore.bonuses.dora:Dora"
    needs_discrete_actions = True


class Rnd(LearnedHeuristic):
    """The error in predicting a fixed random network's output."""

    name = "rnd"
    family = "Random networks"
    paper = "Burda et al. 2019, Exploration by Random Network Distillation"
    Options = NetworkOptions
    learner = "goexplore_explore.bonuses.rnd:Rnd"
