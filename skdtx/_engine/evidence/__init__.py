"""The test of a cut, and the choice among columns that rests on it."""
