"""Pickles that outlast a release: versioned state, under names that do not move."""

from dataclasses import fields
from inspect import signature
from typing import Any

from sklearn.base import BaseEstimator

from skdtx._base.as_fitted import remember_parameters
from skdtx._base.criterion_parameters import CriterionParameters
from skdtx._base.validation import QuickValidation
from skdtx._core.state import CLASSES, restore

FORMAT_VERSION = 3
_VERSION_KEY = "_skdtx_format"


def stamp(state: dict[str, Any]) -> dict[str, Any]:
    """Return a copy of an object's state, marked with today's format."""
    return {**state, _VERSION_KEY: FORMAT_VERSION}


def unstamp(state: dict[str, Any], owner: "_StoredByName") -> dict[str, Any]:
    """Return a stored state in today's format.

    A parameter that an older format lacks takes its default, unless the class's
    ``_upgrade`` gives it the value that keeps the stored behaviour.
    """
    state = dict(state)
    version = state.pop(_VERSION_KEY, None)
    if version not in range(1, FORMAT_VERSION + 1):
        raise ValueError(
            f"This {type(owner).__name__} was stored in format {version!r}, and this "
            f"skdtx reads up to format {FORMAT_VERSION}. Upgrade skdtx to open it."
        )
    if version == FORMAT_VERSION:
        return state
    owner._upgrade(state, version)
    if isinstance(owner, BaseEstimator):
        if "n_features_in_" in state:  # older fits did not note their reading
            state.setdefault("weight_kind_", None)
        for name, parameter in signature(type(owner)).parameters.items():
            if parameter.default is not parameter.empty:
                state.setdefault(name, parameter.default)
    return state


def stored_name(cls: type) -> str | None:
    """Return the name that one of our classes is stored under; None for any other."""
    name = name_in_package(cls)
    return name if CLASSES.get(name) is cls else None


def name_in_package(cls: type) -> str:
    """Return a class's name, without its private modules."""
    return f"{cls.__module__.partition('._')[0]}.{cls.__qualname__}"


class _StoredByName:
    """An object whose pickle does not name the private module that defines it."""

    def __init_subclass__(cls, **kwargs: Any) -> None:
        super().__init_subclass__(**kwargs)
        if cls.__module__.startswith("skdtx.") and "." not in cls.__qualname__:
            CLASSES[name_in_package(cls)] = cls

    def _upgrade(self, state: dict[str, Any], version: int) -> None:
        """Bring the state of an older format up to date, in place."""

    def __reduce_ex__(self, protocol: Any) -> Any:
        if (name := stored_name(type(self))) is None:
            return super().__reduce_ex__(protocol)
        return restore, (name,), self.__getstate__()


class VersionedRecord(_StoredByName):
    """A dataclass whose pickle holds its fields, and says which format they are in."""

    def __getstate__(self: Any) -> dict[str, Any]:
        return stamp({field.name: getattr(self, field.name) for field in fields(self)})

    def __setstate__(self: Any, state: dict[str, Any]) -> None:
        self.__init__(**unstamp(state, self))


class VersionedEstimator(_StoredByName, CriterionParameters, QuickValidation):
    """An estimator whose pickle says which format it is in."""

    def __getstate__(self) -> dict[str, Any]:
        return stamp(super().__getstate__())

    def __setstate__(self, state: dict[str, Any]) -> None:
        super().__setstate__(unstamp(state, self))


class RemembersItsFit(VersionedEstimator):
    """An estimator that knows the parameters of its fit, even if stored without."""

    def __setstate__(self, state: dict[str, Any]) -> None:
        super().__setstate__(state)
        if self.__sklearn_is_fitted__() and "_fitted_with" not in state:
            remember_parameters(self)
