"""The quick ways to read cells agree with the plain ones."""

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

from skdtx import PChanceTreeRegressor
from skdtx._data.cells import as_cells, factorize
from skdtx._data.schema import encode_columns


def texts(rng, n_distinct):
    """Return texts of all lengths, many of which differ in a single character."""
    found = []
    for length in rng.integers(0, 40, n_distinct):
        letters = ["a"] * length
        if length:
            letters[rng.integers(length)] = ["a", "b", "\0", "é", "語"][rng.integers(5)]
        found.append("".join(letters))
    return found


@pytest.mark.parametrize("kind", [pa.string(), pa.large_string()], ids=str)
@pytest.mark.parametrize("n_rows", [0, 1, 3, 50, 5000])
@pytest.mark.parametrize("n_distinct", [0, 2, 30, 3000])
def test_arrow_text_is_numbered_by_first_appearance(kind, n_rows, n_distinct):
    rng = np.random.default_rng(n_rows + n_distinct)
    pool = [*texts(rng, n_distinct), None]
    cells = [pool[i] for i in rng.integers(len(pool), size=n_rows)]
    whole = pa.array(cells, kind)
    cut = n_rows // 3
    for chunks in [whole], [whole[cut:]], [whole[cut:], whole[:cut]], []:
        column = pa.chunked_array(chunks, kind)
        positions, distinct = factorize(pd.arrays.ArrowExtensionArray(column))
        given = column.to_pylist()
        assert distinct == [text for text in dict.fromkeys(given) if text is not None]
        assert [distinct[i] if i >= 0 else None for i in positions] == given


def test_empty_text_is_a_category_of_its_own():
    for cells in ["", "", None], ["a", "", None, "", "long enough to be hashed"]:
        positions, distinct = factorize(pd.array(cells, "string[pyarrow]"))
        assert [distinct[i] if i >= 0 else None for i in positions] == cells


@pytest.mark.parametrize(
    "kind", [pa.string_view(), pa.dictionary(pa.int8(), pa.string())], ids=str
)
def test_other_arrow_types_of_text_are_read_alike(kind):
    cells = ["b", None, "a text that is not inlined", "b"]
    column = pd.arrays.ArrowExtensionArray(pa.array(cells, kind))
    positions, distinct = factorize(as_cells(column))
    assert (positions.tolist(), distinct) == ([0, -1, 1, 0], ["b", cells[2]])


@pytest.mark.parametrize("length", range(1, 20))
def test_no_byte_past_the_last_text_is_read(length):
    """Arrow pads its buffers. With an exact one, the address sanitizer can tell."""
    cells = ["x" * 2000, "a" * length, "a" * length, ""]
    offsets = np.cumsum([0, *map(len, cells)], dtype=np.int64)
    characters = np.frombuffer("".join(cells).encode(), np.uint8).repeat(1)
    buffers = [None, pa.py_buffer(offsets), pa.py_buffer(characters)]
    array = pa.Array.from_buffers(pa.large_string(), len(cells), buffers)
    assert factorize(pd.arrays.ArrowExtensionArray(array))[0].tolist() == [0, 1, 1, 2]


def test_a_few_polars_rows_are_read_as_many_are():
    X = pl.DataFrame(
        [
            pl.Series("float", [0.1, None, np.nan, 4.0], pl.Float32),
            pl.Series("integer", [1, 2**60, None, -4]),
            pl.Series("listed", [3, 5, None, 3], pl.UInt8),
            pl.Series("text", ["a", None, "b", "a"]),
            pl.Series("flag", [True, None, False, True]),
            pl.Series("category", ["u", "v", None, "v"], pl.Categorical),
            pl.Series("grade", ["lo", None, "hi", "lo"], pl.Enum(["lo", "hi"])),
        ]
    )
    many = pl.concat([X] * 10)
    model = PChanceTreeRegressor(categorical_features=["listed", "flag"])
    schema = model.fit(many, np.arange(40)).tree_.schema
    expected = encode_columns(model, many, schema)
    np.testing.assert_array_equal(encode_columns(model, X, schema), expected[:4])
    for i in range(4):
        np.testing.assert_array_equal(
            encode_columns(model, X[i], schema)[0], expected[i]
        )
