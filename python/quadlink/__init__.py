"""Optimise a slow function in few evaluations, on one machine or many.

    result = quadlink.minimize(lambda p: (p["x"] - 1) ** 2, {"x": quadlink.Real(-5, 5)}, evaluations=30)

docs/python.md is the manual. All searching is done by the C library, which is loaded at the first call.
"""
from typing import TYPE_CHECKING, Any

from ._library import Error
from ._policy import Policy
from ._result import Candidate, Result, load
from ._running import EvaluationError, maximize, minimize, run
from ._scipy import scipy_method
from ._space import Bits, Boolean, Choice, Integer, Network, Permutation, Real, Sequence, Values
from ._study import Study, Trial

if TYPE_CHECKING:
    from ._estimators import Classifier as Classifier
    from ._estimators import Regressor as Regressor
    from ._optuna import OptunaSampler as OptunaSampler

__all__ = ["Bits", "Boolean", "Candidate", "Choice", "Error", "EvaluationError", "Integer", "Network",
           "Permutation", "Policy", "Real", "Result", "Sequence", "Study", "Trial", "Values", "load",
           "maximize", "minimize", "run", "scipy_method"]


def __getattr__(name: str) -> Any:
    # Optuna and scikit-learn are optional, and slow to import.
    if name in ("Classifier", "Regressor"):
        from . import _estimators
        return getattr(_estimators, name)
    if name == "OptunaSampler":
        from ._optuna import OptunaSampler
        return OptunaSampler
    if name == "__version__":
        from importlib.metadata import version
        return version("quadlink")
    raise AttributeError(f"module 'quadlink' has no attribute {name!r}")
