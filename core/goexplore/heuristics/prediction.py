"""Heuristics that predict what an action does. Their bonuses are in `goexplore_explore.bonuses`."""

from typing import Literal

from pydantic import Field

from goexplore.heuristics.learned import LearnedHeuristic, LearnedOptions, NetworkOptions


class _Prediction(LearnedHeuristic):
    family = "Prediction"


class ForwardDynamicsOptions(NetworkOptions):
    features: Literal["pixels", "random", "vae", "inverse"] = "random"
    """The space in which the next observation is predicted."""


class ForwardDynamics(_Prediction):
    """The error in predicting the next observation, in one of four feature spaces."""

    name = "forward-dynamics"
    paper = "Burda et al. 2019, Large-Scale Study of Curiosity-Driven Learning"
    Options = ForwardDynamicsOptions
    learner = "goexplore_explore.bonuses.forward:ForwardDynamics"


class DeepPredictiveOptions(NetworkOptions):
    decay: float = Field(0.01, gt=0, le=1e6)
    """The paper's C: the bonus is divided by C x rounds of learning. It matters under the additive rule."""


class DeepPredictive(_Prediction):
    """Prediction error in an autoencoder's code, normalised by the largest so far and decayed."""

    name = "deep-predictive"
    paper = "Stadie et al. 2015, Incentivizing Exploration with Deep Predictive Models"
    Options = DeepPredictiveOptions
    learner = "goexplore_explore.bonuses.forward:DeepPredictive"


class IcmOptions(NetworkOptions):
    forward_weight: float = Field(0.2, gt=0, lt=1)
    """The forward model's share of the loss; the inverse model has the rest."""
    eta: float = Field(0.01, gt=0, le=1e6)
    """The scale of the error. It matters under the additive rule."""


class Icm(_Prediction):
    """Prediction error in features that only keep what actions affect."""

    name = "icm"
    paper = "Pathak et al. 2017, Curiosity-driven Exploration by Self-Supervised Prediction"
    Options = IcmOptions
    learner = "goexplore_explore.bonuses.forward:Icm"


class IacOptions(LearnedOptions):
    window: int = Field(25, ge=2, le=100)
    """Errors in each of the two means that are compared."""
    lag: int = Field(15, ge=1, le=100)
    """The paper's tau: how many errors earlier the older window ends."""
    regions: int = Field(128, ge=1, le=1024)
    """The most regions. After that, a full one forgets its oldest samples instead of splitting."""


class Iac(_Prediction):
    """Learning progress: how fast prediction error is falling in the cell's region."""

    name = "iac"
    paper = "Oudeyer et al. 2007, Intrinsic Motivation Systems for Autonomous Mental Development"
    Options = IacOptions
    learner = "goexplore_explore.bonuses.iac:Iac"


class VimeOptions(NetworkOptions):
    learning_rate: float = Field(1e-2, gt=0, le=1)
    """Adam's step size."""
    prior_deviation: float = Field(0.5, ge=0.01, le=100)
    """The standard deviation of the prior over each weight."""


class Vime(_Prediction):
    """How much a cell's transitions would change a Bayesian dynamics model's beliefs."""

    name = "vime"
    paper = "Houthooft et al. 2016, VIME: Variational Information Maximizing Exploration"
    Options = VimeOptions
    learner = "goexplore_explore.bonuses.vime:Vime"


class DisagreementOptions(NetworkOptions):
    learning_rate: float = Field(1e-2, gt=0, le=1)
    """Adam's step size."""
    members: int = Field(5, ge=2, le=32)
    """Forward models in the ensemble."""


class Disagreement(_Prediction):
    """The variance between the predictions of several forward models."""

    name = "disagreement"
    paper = "Pathak et al. 2019, Self-Supervised Exploration via Disagreement"
    Options = DisagreementOptions
    learner = "goexplore_explore.bonuses.disagreement:Disagreement"


class PhysicalPropertiesOptions(LearnedOptions):
    margin: float = Field(0.1, ge=0, le=100)
    """Differences in effect that are too small to matter, as a share of the mean effect."""


class PhysicalProperties(_Prediction):
    """The chance of being wrong about which action changes the most in a cell."""

    name = "physical-properties"
    paper = "Inspired by Denil et al. 2017, Learning to Perform Physics Experiments"
    Options = PhysicalPropertiesOptions
    learner = "goexplore_explore.bonuses.physical:PhysicalProperties"
    needs_discrete_actions = True
