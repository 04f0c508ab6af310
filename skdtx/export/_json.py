"""A fitted estimator as JSON: data only, versioned, and checked on the way in."""

import hashlib
import json
from typing import Any

from sklearn.frozen import FrozenEstimator
from sklearn.pipeline import Pipeline

from skdtx._base.parameters import checked
from skdtx._base.state import FORMAT_VERSION, stored_name
from skdtx._base.validation import require
from skdtx._base.wrappers import look_inside
from skdtx._model.fitted import refuse_unfitted
from skdtx._model.inputs import raw_names, trace
from skdtx._model.predictors import find_predictor
from skdtx.export._json_sklearn import sklearn_name
from skdtx.export._json_state import Reader, Writer, is_storable

_FORMAT, _VERSION = "skdtx-tree", FORMAT_VERSION


def to_json(model: Any) -> str:
    """Return a model as JSON, which :func:`from_json` opens without running code.

    A parameter that is code, such as a criterion of your own or a ``cv`` splitter, is
    stored only as a description. The loaded model predicts the same, but needs that
    parameter set again before it can be refitted.

    Parameters
    ----------
    model : estimator
        Any model that :func:`export_sql` takes, a fitted skdtx transformer, or a
        pipeline of those. Of a search, the best estimator is stored.

    Returns
    -------
    str
        Strict JSON, in ASCII.

    Examples
    --------
    >>> from skdtx import PChanceTreeRegressor
    >>> from skdtx.export import to_json
    >>> to_json(PChanceTreeRegressor().fit([[1], [2]], [3.0, 4.0]))[:38]
    '{"format": "skdtx-tree", "version": 3,'
    """
    _check_parts(model)
    estimator = _without_idle_wrappers(model)
    document = {"format": _FORMAT, "version": _VERSION, **Writer().document(estimator)}
    return json.dumps({**document, "checksum": _checksum(document)}, allow_nan=False)


@checked(text=[str, bytes])
def from_json(text: str | bytes) -> Any:
    """Return the fitted estimator that :func:`to_json` stored.

    Parameters
    ----------
    text : str or bytes
        The JSON itself, not the name of a file.

    Returns
    -------
    estimator
        A fitted estimator of the stored class.

    Raises
    ------
    ValueError
        If the text is not a stored model, is damaged, or comes from a newer skdtx.

    Examples
    --------
    >>> from skdtx import PChanceTreeRegressor
    >>> from skdtx.export import from_json, to_json
    >>> model = PChanceTreeRegressor(maxpchance=1.0).fit([[1], [2]], [3.0, 4.0])
    >>> from_json(to_json(model)).predict([[2]])
    array([4.])
    """
    document = _parse(text)
    name = document.get("estimator")
    kind = "model" if is_storable(name) and ".tree." not in str(name) else "tree"
    try:
        estimator = Reader(document).estimator(document)
        _check_parts(estimator)
        checksum = document.pop("checksum")
        require(checksum == _checksum(document), "it does not match its checksum")
    except KeyError as error:
        fault = f"the entry {error} is missing or unknown"
        raise ValueError(f"This stored {kind} is damaged: {fault}.") from error
    except Exception as error:  # a value of the wrong type can fail in any way
        raise ValueError(f"This stored {kind} is damaged: {error}.") from error
    return estimator


def _check_parts(model: Any) -> None:
    """Raise unless a model is fitted, and made of parts that we know."""
    last, steps = look_inside(model, until="tree_")
    known = steps or sklearn_name(type(last)) or is_storable(stored_name(type(last)))
    if not (known and hasattr(last, "transform")):
        find_predictor(model)
        return
    refuse_unfitted(last)
    steps.append(last)
    trace(((type(step).__name__, step) for step in steps), len(raw_names(steps)))


def _without_idle_wrappers(model: Any) -> Any:
    """Look past a search, and a pipeline that transforms nothing."""
    if isinstance(model, Pipeline):
        last = model.steps[-1][1]
        idle = not any(hasattr(step, "transform") for _, step in model.steps[:-1])
        return _without_idle_wrappers(last) if idle else model
    if hasattr(model, "best_estimator_") and not isinstance(model, FrozenEstimator):
        return _without_idle_wrappers(model.best_estimator_)
    return model


def _checksum(document: dict[str, Any]) -> str:
    """Hash the content, whatever its spacing, key order or spelling of numbers."""

    def number(text: str) -> float:
        return float(text) + 0.0  # -0.0 is 0.0

    content = json.loads(json.dumps(document), parse_int=number, parse_float=number)
    return hashlib.sha256(json.dumps(content, sort_keys=True).encode()).hexdigest()


def _parse(text: str | bytes) -> dict[str, Any]:
    """Return a document that claims to be ours, in a version that we read."""
    try:
        document = json.loads(text)
    except (ValueError, RecursionError) as error:
        raise ValueError(
            f"This stored tree is damaged or not JSON: {error}."
        ) from error
    if not isinstance(document, dict) or document.get("format") != _FORMAT:
        raise ValueError("This JSON is not a tree or model that to_json wrote.")
    version = document.get("version")
    if type(version) is not int or version < 1:
        raise ValueError(f"This stored tree is damaged: its version is {version!r}.")
    if version > _VERSION:
        raise ValueError(
            f"This tree was stored in version {version} of the format, by a newer "
            f"skdtx; this one reads up to version {_VERSION}. Upgrade skdtx to open it."
        )
    return document
