"""Tables of rules, with what holds for all of them said once, below."""

from html import escape

import pandas as pd


class NotedTable(pd.DataFrame):
    """A table that prints ``attrs["notes"]`` below itself."""

    def __repr__(self) -> str:
        return "\n".join([super().__repr__(), *self.attrs.get("notes", ())])

    def _repr_html_(self) -> str | None:
        table, notes = super()._repr_html_(), " ".join(self.attrs.get("notes", ()))
        return table and f"{table}<p>{escape(notes)}</p>"


def with_notes(table: pd.DataFrame, *notes: str) -> pd.DataFrame:
    """Return a table that prints those of some notes that are not empty."""
    table = NotedTable(table)
    table.attrs["notes"] = list(filter(None, notes))
    return table
