"""Structs: the records and buffers that Python and the kernels share.

A struct is declared once, as a class with annotated fields. In a compiled kernel it is
one pointer, and each of its buffers a bare pointer that takes ``buffer[i]`` and
``buffer[i:]``. That compiles several times faster than tuples of arrays do. Uncompiled,
the same kernel sees this Python object and NumPy arrays, which check their bounds.
"""

import ctypes
import operator
from collections.abc import Callable, Sequence
from inspect import get_annotations
from typing import Annotated, Any, ClassVar, Self, get_args, get_origin

import numba
import numpy as np
from numba import types
from numba.core.typing.templates import AbstractTemplate, infer_global
from numba.extending import NativeValue, lower_builtin, models, register_model, unbox

UNCOMPILED = bool(numba.config.DISABLE_JIT)

Floats = Annotated[np.ndarray, np.float64]
Ints = Annotated[np.ndarray, np.int64]
Int32s = Annotated[np.ndarray, np.int32]
UInt16s = Annotated[np.ndarray, np.uint16]
Bytes = Annotated[np.ndarray, np.uint8]
Int32 = Annotated[int, np.int32]
Seed = Annotated[np.uint64, np.uint64]
Function = Annotated[Any, "function"]  # an entry, which a kernel runs with `call`

# In a kernel, this widens a narrow integer before arithmetic.
int64: Any = np.int64

# NumPy's C struct starts with an array's address; `array.ctypes` is five times slower.
_word_at, _DATA_OFFSET = ctypes.c_size_t.from_address, object.__basicsize__

_SCALARS: dict[type, Any] = {int: np.int64, float: np.float64, bool: np.bool_}


class _Pointer(types.CPointer):
    """The numba type of a buffer."""

    def __init__(self, dtype: types.Type) -> None:
        super().__init__(dtype)
        self.name = f"buffer({dtype})"


class _Record(types.Record):
    """The numba type of a struct: a record that may hold buffers."""

    def __init__(self, name: str, kinds: dict[str, types.Type], layout: Any) -> None:
        self._layout = layout
        members = [
            (n, {"type": kinds[n], "offset": layout.fields[n][1]}) for n in kinds
        ]
        super().__init__(members, layout.itemsize, True)
        self.name = name

    def __repr__(self) -> str:  # numba asks often, and would list every field
        return self.name

    @property
    def dtype(self) -> np.dtype:
        return self._layout

    @property
    def mangling_args(self) -> tuple[str, tuple[()]]:
        return self.name, ()


register_model(_Pointer)(models.PointerModel)
register_model(_Record)(models.RecordModel)


@unbox(_Pointer)
@unbox(_Record)
def _from_address(kind: types.Type, address: Any, c: Any) -> NativeValue:
    pointer = c.pyapi.long_as_voidptr(address)
    return NativeValue(c.builder.bitcast(pointer, c.context.get_value_type(kind)))


@infer_global(operator.getitem)
class _Slicing(AbstractTemplate):
    def generic(self, arguments: Any, keywords: Any) -> Any:
        buffer, index = arguments
        sliced = isinstance(buffer, _Pointer) and isinstance(index, types.SliceType)
        return buffer(buffer, index) if sliced else None


@lower_builtin(operator.getitem, _Pointer, types.SliceType)
def _offset(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    return builder.gep(arguments[0], [builder.extract_value(arguments[1], 0)])


@lower_builtin(operator.getitem, _Pointer, types.Integer)
def _element(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    pointer = builder.gep(arguments[0], arguments[1:], inbounds=True)
    by_reference = isinstance(signature.return_type, types.Record)
    return pointer if by_reference else builder.load(pointer)


class Field:
    """How a field or an argument of some annotation is laid out and handed over."""

    def __init__(self, annotation: Any) -> None:
        self.dtype: Any = np.uintp
        self.lower: Callable[[Any], int] | None = None  # to an address, if it is one
        self.struct: type[Struct] | None = None
        base = annotation
        detail: Any = _SCALARS.get(annotation)
        if get_origin(annotation) is Annotated:
            base, detail = get_args(annotation)
        if detail == "function":
            self.numba_type, self.lower = types.uintp, operator.attrgetter("address")
        elif base is np.ndarray:
            is_struct = issubclass(detail, Struct)
            element = detail.numba_type if is_struct else numba.from_dtype(detail)
            self.element = detail.dtype if is_struct else np.dtype(detail)
            self.numba_type, self.lower = _Pointer(element), self._address
        elif detail is None:
            self.struct, self.dtype, self.numba_type = base, base.dtype, base.numba_type
            self.lower = operator.attrgetter("address")
        else:
            self.dtype, self.numba_type = detail, numba.from_dtype(detail)
        struct = self.struct
        self.c_type = (
            struct._c_type if struct else np.ctypeslib.as_ctypes_type(self.dtype)
        )

    def _address(self, array: np.ndarray) -> int:
        if array.dtype == self.element and array.flags.c_contiguous:
            return _word_at(id(array) + _DATA_OFFSET).value
        if UNCOMPILED and array.dtype == object:
            return 0
        raise TypeError(f"A kernel needs a contiguous array of {self.element}.")


class _Element(np.void):  # type: ignore[misc]
    """An uncompiled kernel's element of a buffer of structs. Fields hide methods."""

    def __getattribute__(self, name: str) -> Any:
        if name in super().__getattribute__("dtype").fields:
            return self[name]
        return super().__getattribute__(name)

    def __setattr__(self, name: str, value: Any) -> None:
        self[name] = value


class Struct:
    """Fields that kernels read and write. They start as zeros and null pointers.

    A struct inside another is part of it, so assigning one copies it.
    """

    dtype: ClassVar[np.dtype]
    numba_type: ClassVar[types.Record]
    _c_type: ClassVar[Any]
    _fields: ClassVar[dict[str, Field]]
    _parts: ClassVar[dict[str, type["Struct"]]]

    def __init_subclass__(cls) -> None:
        own = {name: Field(kind) for name, kind in get_annotations(cls).items()}
        cls._fields = fields = getattr(cls, "_fields", {}) | own
        cls._parts = {n: field.struct for n, field in fields.items() if field.struct}
        layout = np.dtype([(n, field.dtype) for n, field in fields.items()], align=True)
        cls.dtype = np.dtype((_Element, layout)) if UNCOMPILED else layout
        members = [(name, field.c_type) for name, field in fields.items()]
        cls._c_type = type(cls.__name__, (ctypes.Structure,), {"_fields_": members})
        kinds = {name: field.numba_type for name, field in fields.items()}
        cls.numba_type = _Record(f"{cls.__module__}.{cls.__name__}", kinds, layout)
        for name, field in own.items():
            if field.lower is None and not UNCOMPILED:  # quicker than `__getattr__`
                setattr(cls, name, property(operator.attrgetter(f"_memory.{name}")))

    def __init__(self, memory: Any = None, /, **values: Any) -> None:
        state, memory = vars(self), self._c_type() if memory is None else memory
        state.update(_memory=memory, address=ctypes.addressof(memory), _places={})
        for name, part in self._parts.items():
            state[name] = part(getattr(memory, name))
        if values:
            self.update(**values)

    @classmethod
    def array(cls, size: int) -> np.ndarray:
        """Return zeroed records of this struct, which must have no buffers."""
        return np.zeros(size, dtype=cls.dtype)

    @classmethod
    def join(cls, structs: Sequence[Self]) -> np.ndarray:
        """Return a buffer of structs. The caller must keep them alive."""
        if UNCOMPILED:
            return np.fromiter(structs, dtype=object)
        return np.frombuffer(b"".join([each._memory for each in structs]), cls.dtype)

    def allocate(self, **sizes: int) -> Self:
        """Give buffers room for so many elements, which are not cleared.

        They share one block, as a small fit would spend a tenth of its time otherwise.
        """
        fields, state = self._fields, vars(self)
        rooms = [
            n * fields[name].element.itemsize + 63 & ~63 for name, n in sizes.items()
        ]
        block = np.empty(sum(rooms), dtype=np.uint8)
        memory, address, start = (
            state["_memory"],
            _word_at(id(block) + _DATA_OFFSET).value,
            0,
        )
        places = state["_places"] = state["_places"].copy()
        for (name, size), room in zip(sizes.items(), rooms, strict=True):
            setattr(memory, name, address + start)
            places[name], start = (size, block, start), start + room
            state.pop(name, None)
        return self

    def update(self, **values: Any) -> Self:
        """Set fields. The struct keeps its buffers alive."""
        state, fields = vars(self), self._fields
        memory = state["_memory"]
        for name, value in values.items():
            field = fields[name]
            if field.lower is None:
                setattr(memory, name, value)
            elif field.struct:
                state[name].copy_from(value)
            else:
                setattr(memory, name, field.lower(value))
                state[name] = value
        return self

    def copy_from(self, other: Self) -> Self:
        """Take another's fields, and share its buffers."""
        state = vars(self)
        own = {name: state[name] for name in ("_memory", "address", *self._parts)}
        ctypes.memmove(self.address, other.address, self.dtype.itemsize)
        state.clear()
        state.update(vars(other), **own)
        for name in self._parts:
            own[name].copy_from(getattr(other, name))
        return self

    def __setattr__(self, name: str, value: Any) -> None:
        self.update(**{name: value})

    def __getattr__(self, name: str) -> Any:
        if name in self._places:
            size, *place = self._places[name]
            vars(self)[name] = np.ndarray(size, self._fields[name].element, *place)
            return vars(self)[name]
        value = getattr(self._memory, name)
        # A kernel needs NumPy's numbers, which divide by zero as compiled ones do.
        return self._fields[name].dtype(value) if UNCOMPILED else value


def flatten(matrix: np.ndarray) -> tuple[np.ndarray, int, int]:
    """Return a matrix as a buffer, with the steps from row to row and column to column.

    It is a view if the matrix is stored by row or by column.
    """
    if matrix.flags.c_contiguous and matrix.shape[1] > 1:
        return matrix.ravel(), matrix.shape[1], 1
    return matrix.ravel("F"), 1, matrix.shape[0]
