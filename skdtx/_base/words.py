"""Names, values and figures as plain one-line text. Each format escapes it further."""

import math
import re
from typing import Any

import numpy as np
import pandas as pd

# Characters that would break a line, or that XML cannot hold.
_UNPRINTABLE = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028\u2029\ud800-\udfff\ufffe\uffff]")
# Text that could not be told from its neighbours in a list or a rule.
_NEEDS_QUOTES = re.compile(r"^$|^\s|\s$|[,{}]| and |\(or ")
# Within a name, a line may end after an underscore, or in Chinese or Japanese text.
_JOINTS = re.compile(r"(?<=[^ _]_)(?=[^_])|(?<=[\u3040-\u9fff])(?=[\u3040-\u9fff])")
_LONGEST_WORD = 45


def format_name(name: Any) -> str:
    """Return a name or label as it is, but with control characters spelt out."""
    return _UNPRINTABLE.sub(lambda found: ascii(found[0])[1:-1], str(name))


def format_value(value: Any) -> str:
    """Return a threshold, category or cell in the shortest form that is exact."""
    if isinstance(value, str):
        text = format_name(value)
        return f'"{text}"' if _NEEDS_QUOTES.search(value) else text
    if isinstance(value, float | np.floating):
        return repr(float(value)).removesuffix(".0")
    if isinstance(value, pd.Timestamp | pd.Timedelta):
        return str(value).removesuffix(" 00:00:00")
    return format_name(value)


def format_category(value: Any) -> str:
    """Return a value for a condition, where a label such as ``<= 5`` needs quotes."""
    text = format_value(value)
    return f'"{text}"' if re.match(r"[<>!=]=? ", text) else text


def format_number(number: float, digits: int = 4) -> str:
    """Return a statistic to some significant digits, keeping all of its whole part."""
    if 10 ** (digits - 1) <= abs(number) < 1e15:
        return f"{number:.0f}"
    return f"{number:.{digits}g}"


def format_target(number: float, spread: float) -> str:
    """Return a predicted number. Large ones that differ little get more digits."""
    extra = math.log10(abs(number) / spread) if abs(number) > spread > 0 else 0
    return format_number(number, min(4 + int(extra), 17))


def format_share(share: float) -> str:
    """Return a percentage. Only none reads 0%, and only all reads 100%."""
    if 0 < share < 0.001:
        return f"{100 * share:.2g}%"
    return f"{share if share >= 1 - 1e-12 else min(share, 0.999):.1%}"


def format_pchance(log_pchance: float) -> str:
    """Return a pchance to two digits, from its logarithm, since it may underflow."""
    if not -math.inf < log_pchance < -700:
        return f"{math.exp(log_pchance):.2g}"
    exponent, fraction = divmod(log_pchance / math.log(10), 1)
    return f"{min(10**fraction, 9.9):.2g}e{exponent:.0f}"


def format_rows(count: int) -> str:
    """Return a number of rows."""
    return "1 row" if count == 1 else f"{count:,} rows"


def break_lines(text: str, width: int) -> list[str]:
    """Break a text between words. A word that has no joint gets a longer line."""
    lines: list[str] = []
    for word in re.findall(r" *[^ ]+", text):
        for piece in _JOINTS.split(word) if len(word.lstrip()) > width else [word]:
            if lines and len(lines[-1] + piece) <= width:
                lines[-1] += piece
            else:
                lines.append(piece.lstrip(" "))
    return lines


def shorten(text: str, width: int) -> str:
    """Cut the middle out of a long text: names often differ only at one end."""
    if len(text) <= width:
        return text
    tail = (width - 1) // 3
    return f"{text[: width - 1 - tail]}…{text[len(text) - tail :]}"


def wrap(text: str, width: int, max_lines: int = 3) -> str:
    """Break a text into lines, after shortening it to about ``max_lines`` of them."""
    lines = break_lines(shorten(text, width * max_lines), width)
    return "\n".join(shorten(line, _LONGEST_WORD) for line in lines)
