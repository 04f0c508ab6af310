"""The search for each column's best cut of a node."""
