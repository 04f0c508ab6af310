from typing import Any

import numpy as np

def factorize_text(column: Any) -> tuple[np.ndarray, list[str]]: ...
