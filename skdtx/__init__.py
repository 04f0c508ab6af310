"""Decision trees whose splits you can defend."""

__version__ = "0.1.0"
