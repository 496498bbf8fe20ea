"""Numbers as chapters have them: in digits of any script, Roman numerals or Chinese characters."""

from itertools import pairwise
from unicodedata import numeric

ROMAN = dict(zip("IVXLCDM", (1, 5, 10, 50, 100, 500, 1000), strict=True))
NUMERAL = (
    r"\d{1,4}(?!\d)|[IVXLCDM]{1,9}(?![^\W\d])|[零〇一二两兩三四五六七八九十百千壹贰叁肆伍陆柒捌玖拾佰]{1,8}"
)


def value_of(numeral: str) -> int:
    """Of a match of `NUMERAL`."""
    if numeral.isdecimal():
        return int(numeral)
    if numeral.isascii():
        values = [*map(ROMAN.__getitem__, numeral), 0]
        return sum(-value if value < after else value for value, after in pairwise(values))
    total = digits = 0
    for character in numeral:
        value = int(numeric(character, 2))
        if value < 10:
            digits = 10 * digits + value
        else:
            total, digits = total + (digits or 1) * value, 0
    return total + digits
