import numpy as np

from skdtx._tree.tree import Tree

def fill_residuals(
    y: np.ndarray,
    weight: np.ndarray,
    scores: np.ndarray,
    residuals: np.ndarray,
    start: int,
    stop: int,
    classify: bool,
) -> float: ...
def newton_steps(
    tree: Tree,
    members: np.ndarray,
    residuals: np.ndarray,
    weight: np.ndarray,
    penalty: float,
    damping: float,
    longest: float,
) -> np.ndarray: ...
def shrunken_steps(tree: Tree, steps: np.ndarray, shrinkage: float) -> np.ndarray: ...
def move_scores(
    tree: Tree, members: np.ndarray, rate: float, scores: np.ndarray
) -> None: ...
