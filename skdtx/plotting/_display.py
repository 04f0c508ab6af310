"""What every display has: a constructor, a figure, and docs of its methods."""

from collections.abc import Callable
from dataclasses import dataclass, field
from inspect import cleandoc, getdoc
from typing import Any, TypeVar, dataclass_transform

from skdtx._base.docs import PARAMETERS, ROWS, documented

C = TypeVar("C", bound=type)

AXES = """ax : matplotlib Axes, default=None
    The axes to draw on. None makes a figure."""

SHARED_AXES = """ax : matplotlib Axes, default=None
    The axes to draw on, which may hold other curves. None makes a figure."""

PANELS = """ax : matplotlib Axes or sequence of them, default=None
    A subplot to divide, or axes for each panel. None makes a figure."""

_USUAL = """y : array-like of shape (n_samples,)
    Their target.
metric : str, default=None
    With several metrics, the one to draw. None takes the one that selected the
    best candidate."""

_FIGURE = """
figure_ : matplotlib Figure
    Their figure.

Examples
"""


@dataclass_transform(eq_default=False, kw_only_default=True, field_specifiers=(field,))
def display(ax: str = "") -> Callable[[C], C]:
    """Make a display of a class with fields, ``plot``, and some ``from_`` methods.

    ``ax`` describes that parameter, if ``plot`` does not. The ``from_`` methods need
    not describe the usual rows, or what they pass on to the class or to ``plot``.
    """

    def complete(cls: Any) -> Any:
        doc = cleandoc(cls.__doc__ or "")
        axes = "\nax_ : matplotlib Axes\n    The axes." * ("axes_ :" not in doc)
        makers = [name for name in vars(cls) if name.startswith("from_")]
        how = " or ".join(f":meth:`{name}`" for name in makers)
        doc = doc.replace("\n\nParameters", f"\n\nMake one with {how}.\n\nParameters")
        cls.__doc__ = doc.replace("\n\nExamples\n", axes + _FIGURE)
        documented(ax, returns=f"{cls.__name__}\n    This display.")(cls.plot)
        passed_on = PARAMETERS.findall(f"{cls.__doc__}\n\n{getdoc(cls.plot)}")
        drawn = f"{cls.__name__}\n    The drawn display."
        for method in (vars(cls)[name] for name in makers):
            documented(*passed_on, ROWS, _USUAL, returns=drawn)(method.__func__)
        return dataclass(cls, kw_only=True, eq=False, repr=False)

    return complete
