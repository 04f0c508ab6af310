"""A small table to learn from."""

from skdtx.datasets._play_tennis import load_play_tennis

__all__ = ["load_play_tennis"]
