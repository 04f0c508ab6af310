import numpy as np

def count_draws(
    bit_generator: np.random.BitGenerator, n: int, n_drawn: int
) -> np.ndarray: ...
def draw_mask(
    n: int, n_drawn: int, seed: int, order: np.ndarray | None = None
) -> np.ndarray: ...
