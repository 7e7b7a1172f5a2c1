"""A parallel benchmark for online learners under measured drift."""

from importlib import import_module
from typing import TYPE_CHECKING

__version__ = "0.2.0"

if TYPE_CHECKING:
    from drifbench.adapters import Estimator as Estimator
    from drifbench.api import load as load
    from drifbench.api import run as run
    from drifbench.api import stream as stream
    from drifbench.checks import check as check
    from drifbench.concepts.changing import ChangingConcepts as ChangingConcepts
    from drifbench.concepts.changing import ChangingDistributions as ChangingDistributions
    from drifbench.concepts.changing import Mix as Mix
    from drifbench.concepts.changing import Order as Order
    from drifbench.concepts.changing import Width as Width
    from drifbench.engine.pool import Pool as Pool
    from drifbench.errors import CheckError as CheckError
    from drifbench.errors import InputError as InputError
    from drifbench.errors import NotApplicable as NotApplicable
    from drifbench.errors import RunError as RunError
    from drifbench.model.adversary import Adversary as Adversary
    from drifbench.model.block import Block as Block
    from drifbench.model.block import Held as Held
    from drifbench.model.block import Ramp as Ramp
    from drifbench.model.block import step_ranges as step_ranges
    from drifbench.model.kernel import kernel as kernel
    from drifbench.model.learner import Coins as Coins
    from drifbench.model.learner import CompiledLearner as CompiledLearner
    from drifbench.model.learner import Learner as Learner
    from drifbench.model.learner import Reference as Reference
    from drifbench.model.learner import Task as Task
    from drifbench.model.motion import bounce as bounce
    from drifbench.model.recording import Recording as Recording
    from drifbench.model.source import Chunk as Chunk
    from drifbench.model.source import Source as Source
    from drifbench.model.source import StreamRequest as StreamRequest
    from drifbench.model.types import UNLABELLED as UNLABELLED
    from drifbench.model.types import Bools as Bools
    from drifbench.model.types import Count as Count
    from drifbench.model.types import Dimension as Dimension
    from drifbench.model.types import Drift as Drift
    from drifbench.model.types import Floats as Floats
    from drifbench.model.types import Ints as Ints
    from drifbench.model.types import Labels as Labels
    from drifbench.model.types import Noise as Noise
    from drifbench.model.types import Point as Point
    from drifbench.model.types import PositiveDrift as PositiveDrift
    from drifbench.model.types import Run as Run
    from drifbench.plan.spec import Range as Range
    from drifbench.plan.spec import Spec as Spec
    from drifbench.results import Results as Results
    from drifbench.search.attack import attack as attack
    from drifbench.search.tune import tune as tune
else:
    # Imported on first use, so that `drifbench --help` does not wait for NumPy.
    _HOMES = {
        "api": ["load", "run", "stream"],
        "checks": ["check"],
        "concepts.changing": ["ChangingConcepts", "ChangingDistributions", "Mix", "Order", "Width"],
        "engine.pool": ["Pool"],
        "errors": ["CheckError", "InputError", "NotApplicable", "RunError"],
        "adapters": ["Estimator"],
        "plan.spec": ["Range", "Spec"],
        "results": ["Results"],
        "search.attack": ["attack"],
        "search.tune": ["tune"],
        "model.adversary": ["Adversary"],
        "model.recording": ["Recording"],
        "model.source": ["Chunk", "Source", "StreamRequest"],
        "model.types": [
            *["Bools", "Floats", "Ints", "Labels", "Point", "UNLABELLED"],
            *["Count", "Dimension", "Drift", "Noise", "PositiveDrift", "Run"],
        ],
        "model.block": ["Block", "Held", "Ramp", "step_ranges"],
        "model.kernel": ["kernel"],
        "model.learner": ["Coins", "CompiledLearner", "Learner", "Reference", "Task"],
        "model.motion": ["bounce"],
    }
    __all__ = sorted(name for names in _HOMES.values() for name in names)

    def __getattr__(name):
        for home, names in _HOMES.items():
            if name in names:
                return getattr(import_module(f"drifbench.{home}"), name)
        if name in ("concepts", "theory"):
            return import_module(f"drifbench.{name}")
        raise AttributeError(f"module 'drifbench' has no attribute {name!r}")

    def __dir__():
        return [*__all__, "__version__"]
