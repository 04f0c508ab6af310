"""The format version that every pickle carries."""

from typing import Any

from sklearn.base import BaseEstimator

FORMAT_VERSION = 1
_VERSION_KEY = "_skdtx_format"


def stamp(state: dict[str, Any]) -> dict[str, Any]:
    """Return a copy of an object's state, marked with today's format."""
    return {**state, _VERSION_KEY: FORMAT_VERSION}


def unstamp(state: dict[str, Any], owner: object) -> dict[str, Any]:
    """Return a stored state in today's format. Migrations belong here."""
    state = dict(state)
    version = state.pop(_VERSION_KEY, None)
    if version != FORMAT_VERSION:
        raise ValueError(
            f"This {type(owner).__name__} was stored in format {version!r}, and this "
            f"skdtx reads format {FORMAT_VERSION}. Upgrade skdtx to open it."
        )
    return state


class VersionedEstimator(BaseEstimator):
    """An estimator whose pickle says which format it is in."""

    def __getstate__(self) -> dict[str, Any]:
        return stamp(super().__getstate__())

    def __setstate__(self, state: dict[str, Any]) -> None:
        super().__setstate__(unstamp(state, self))
