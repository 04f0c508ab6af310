"""Put users' words in a picture as they are."""

from functools import lru_cache
from typing import Any


def literal(*texts: str) -> dict[str, Any]:
    """Return the text properties under which these strings are drawn as written.

    Nothing is read as mathematics or TeX, and letters that the current font lacks are
    taken from an installed font that has them.
    """
    from matplotlib import rcParams

    families = rcParams["font.family"]
    letters = frozenset(c for text in texts for c in text if not c.isascii())
    spare = _families_with(letters) if letters else ()
    return {"parse_math": False, "usetex": False, "fontfamily": [*families, *spare]}


@lru_cache(maxsize=256)
def _families_with(letters: frozenset[str]) -> tuple[str, ...]:
    from matplotlib import font_manager

    fonts = [f for f in font_manager.fontManager.ttflist if "Last Resort" not in f.name]
    fonts.sort(key=lambda f: (f.name != "DejaVu Sans", "Sans" not in f.name, f.name))
    families = []
    for font in fonts:
        if letters and font.style == "normal" and font.weight in (400, "normal"):
            face = font_manager.get_font(font.fname)
            if found := {c for c in letters if face.get_char_index(ord(c))}:
                families.append(font.name)
                letters -= found
    return tuple(families)
