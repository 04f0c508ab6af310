"""The fourteen Saturday mornings of Quinlan's "Induction of Decision Trees" (1986)."""

import pandas as pd
from sklearn.utils import Bunch

_MORNINGS = [
    ("sunny", "hot", "high", False, "no"),
    ("sunny", "hot", "high", True, "no"),
    ("overcast", "hot", "high", False, "yes"),
    ("rainy", "mild", "high", False, "yes"),
    ("rainy", "cool", "normal", False, "yes"),
    ("rainy", "cool", "normal", True, "no"),
    ("overcast", "cool", "normal", True, "yes"),
    ("sunny", "mild", "high", False, "no"),
    ("sunny", "cool", "normal", False, "yes"),
    ("rainy", "mild", "normal", False, "yes"),
    ("sunny", "mild", "normal", True, "yes"),
    ("overcast", "mild", "high", True, "yes"),
    ("overcast", "hot", "normal", False, "yes"),
    ("rainy", "mild", "high", True, "no"),
]


def load_play_tennis(
    *, return_X_y: bool = False
) -> Bunch | tuple[pd.DataFrame, pd.Series]:
    """Load Play Tennis: 14 days, 4 categorical columns, and whether play went ahead.

    The table is from J. R. Quinlan, "Induction of Decision Trees", Machine Learning 1
    (1986).

    Parameters
    ----------
    return_X_y : bool, default=False
        Return just ``(data, target)``.

    Returns
    -------
    Bunch or tuple
        ``data`` (a DataFrame of ``outlook``, ``temp``, ``humidity`` and ``windy``),
        ``target`` (a Series of "yes" and "no"), ``frame`` (both), ``feature_names`` and
        ``target_names``.

    Examples
    --------
    >>> from skdtx.datasets import load_play_tennis
    >>> load_play_tennis().frame.head(3)
        outlook temp humidity  windy play
    0     sunny  hot     high  False   no
    1     sunny  hot     high   True   no
    2  overcast  hot     high  False  yes
    """
    names = ["outlook", "temp", "humidity", "windy"]
    frame = pd.DataFrame(_MORNINGS, columns=[*names, "play"])
    data, target = frame[names].copy(), frame["play"].copy()
    if return_X_y:
        return data, target
    return Bunch(
        data=data,
        target=target,
        frame=frame,
        feature_names=names,
        target_names=["no", "yes"],
    )
