"""Parameters that are declared once, and inherited with their checks and their docs.

Type checkers see a dataclass. At run time there is none, since Dask and pandas would
take it apart into its fields, and lose what was fitted.
"""

import re
from abc import update_abstractmethods
from collections.abc import Callable
from dataclasses import MISSING, field, make_dataclass
from inspect import cleandoc, get_annotations
from typing import Any, NamedTuple, TypeVar, dataclass_transform

from skdtx._base.docs import PARAMETERS

C = TypeVar("C", bound=type)

_ENTRY = re.compile(r"(?m)^(\w+) : (.*?)(?:, default=.*)?((?:\n .*)+)")
_INHERITED = re.compile(r"(?m)^\.\.\.$")
_LAST = "random_state", "n_jobs", "verbose"


class Parameter(NamedTuple):
    """All that is declared of one parameter."""

    default: Any
    accepts: tuple[Any, ...] = ()
    kw_only: bool = True
    annotation: Any = Any
    described: tuple[str, ...] = ()  # its type in words, and the lines below


def parameter(*accepts: Any, default: Any = MISSING, kw_only: bool = True) -> Any:
    """Declare a parameter. Without constraints, it keeps any that it inherits."""
    return Parameter(default, accepts, kw_only)


@dataclass_transform(
    eq_default=False, kw_only_default=True, field_specifiers=(parameter,)
)
def declared(*, without: tuple[str, ...] = ()) -> Callable[[C], C]:
    """Write a class's ``__init__``, constraints and docs from its parameters.

    They are its own and those of its bases, less the ones that it goes ``without``. In
    its docstring, a line of ``...`` under "Parameters" stands for the inherited
    entries. Those above that line come first, and each is given its default.
    """

    def complete(cls: Any) -> Any:
        doc = cleandoc(cls.__doc__ or "")
        cls._declarations = _take_declarations(cls, doc, without)
        found = parameters_of(cls)
        cls.__init__ = _constructor(cls, found)
        cls._parameter_constraints = {
            name: list(p.accepts) or "no_validation" for name, p in found.items()
        }
        entries = "\n".join(map(_entry, found, found.values()))
        section = f"Parameters\n----------\n{entries}"
        cls.__doc__ = PARAMETERS.sub(lambda _: section, doc)
        return update_abstractmethods(cls)

    return complete


class _Declarations(NamedTuple):
    """What one class changes in the parameters that it inherits."""

    changes: dict[str, dict[str, Any]]  # fields of `Parameter`, by name
    first: list[str]
    without: tuple[str, ...]


def parameters_of(cls: type) -> dict[str, Parameter]:
    """Return a class's own and inherited parameters, in the order of its signature."""
    found: dict[str, dict[str, Any]] = {}
    for base in reversed(cls.__mro__):
        if own := vars(base).get("_declarations"):
            for name, changes in own.changes.items():
                found[name] = found.get(name, {}) | changes
            names = [name for name in (*own.first, *found) if name not in own.without]
            found = {name: found[name] for name in names}
    order = sorted(found, key=_LAST.__contains__)
    return {name: Parameter(**found[name]) for name in order}


def _take_declarations(cls: type, doc: str, without: tuple[str, ...]) -> _Declarations:
    section = "".join(PARAMETERS.findall(doc))
    changes: dict[str, dict[str, Any]] = {
        name: {"described": (kind, lines)}
        for name, kind, lines in _ENTRY.findall(section)
    }
    for name, annotation in get_annotations(cls).items():
        default, accepts, kw_only, _, described = vars(cls)[name]
        delattr(cls, name)
        own = changes.setdefault(name, {"described": described} if described else {})
        own.update(default=default, kw_only=kw_only, annotation=annotation)
        if accepts:
            own["accepts"] = accepts
    first = [entry[0] for entry in _ENTRY.findall(_INHERITED.split(section)[0])]
    return _Declarations(changes, first, without)


def _constructor(cls: type, parameters: dict[str, Parameter]) -> Any:
    fields = [
        (name, p.annotation, field(default=p.default, kw_only=p.kw_only))
        for name, p in parameters.items()
    ]
    twin: Any = make_dataclass(cls.__name__, fields, eq=False, repr=False)
    twin.__init__.__module__ = cls.__module__
    return twin.__init__


def _entry(name: str, p: Parameter) -> str:
    kind, lines = p.described or ("", "")  # Python's -OO drops docstrings
    default = f'"{p.default}"' if isinstance(p.default, str) else repr(p.default)
    stated = f", default={'np.nan' if default == 'nan' else default}"
    return f"{name} : {kind}{stated * (p.default is not MISSING)}{lines}"
