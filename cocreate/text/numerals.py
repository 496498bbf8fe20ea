"""Reading and writing the numbers of chapters and lists: digits, letters, Roman numerals and Chinese characters."""

import re
from itertools import pairwise
from unicodedata import numeric

ROMAN = dict(zip("IVXLCDM", (1, 5, 10, 50, 100, 500, 1000), strict=True))
NUMERAL = (
    r"\d{1,4}(?!\d)|[IVXLCDM]{1,9}(?![^\W\d])|[零〇一二两兩三四五六七八九十百千壹贰叁肆伍陆柒捌玖拾佰]{1,8}"
)
ROMAN_PAIRS = {"CM": 900, "CD": 400, "XC": 90, "XL": 40, "IX": 9, "IV": 4}
UNDER_TWENTY = """Zero One Two Three Four Five Six Seven Eight Nine Ten Eleven Twelve Thirteen Fourteen Fifteen Sixteen
    Seventeen Eighteen Nineteen""".split()  # noqa: SIM905
TENS = ["Twenty", "Thirty", "Forty", "Fifty", "Sixty", "Seventy", "Eighty", "Ninety"]
# Markdown can count like this. Any other label stays as text.
PLAIN_NUMBER = re.compile(r"(0|[1-9][0-9]{0,7})[.)、．]?")
SERIES = {"甲": "甲乙丙丁戊己庚辛壬癸", "①": "①②③④⑤⑥⑦⑧⑨⑩⑪⑫⑬⑭⑮⑯⑰⑱⑲⑳"}
CHINESE = {"一": ("零一二三四五六七八九", "十百千"), "壹": ("零壹贰叁肆伍陆柒捌玖", "拾佰仟")}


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


def numeral(number: int, first: str) -> str:
    """`first` is how the style writes 1. An unknown style, or a number beyond its reach, gives digits."""
    if not first:
        return ""
    if not 0 < number < 4000:
        return str(number)
    if first in ("A", "a"):
        return chr(ord(first) + (number - 1) % 26) * ((number - 1) // 26 + 1)
    if first in ("I", "i"):
        return _roman(number) if first == "I" else _roman(number).lower()
    if first in CHINESE:
        return _chinese(number, *CHINESE[first]).removeprefix("一" if 10 <= number < 20 else "")
    if first == "One" and number < 100:
        return (
            UNDER_TWENTY[number]
            if number < 20
            else f"{TENS[number // 10 - 2]}-{UNDER_TWENTY[number % 10]}".removesuffix("-Zero")
        )
    if first == "1st":
        return f"{number}{'th' if 10 < number % 100 < 14 else {1: 'st', 2: 'nd', 3: 'rd'}.get(number % 10, 'th')}"
    if number <= len(SERIES.get(first, "")):
        return SERIES[first][number - 1]
    return f"{number:02}" if first == "01" else str(number)


def is_list_label(marker: str) -> bool:
    """Whether it counts, as (a), 1.2 and ① do. A bullet may be one letter in a font of symbols."""
    return marker.isnumeric() or bool(re.search(r"\w[\w.)、）]", marker))


def _roman(number: int) -> str:
    letters = ""
    for letter, worth in sorted((ROMAN | ROMAN_PAIRS).items(), key=lambda each: -each[1]):
        times, number = divmod(number, worth)
        letters += letter * times
    return letters


def _chinese(number: int, digits: str, units: str) -> str:
    places = zip(map(int, reversed(str(number))), ("", *units), strict=False)
    words = [digits[digit] + unit if digit else digits[0] for digit, unit in places]
    return "".join(reversed(words)).rstrip(digits[0]).replace(digits[0] * 2, digits[0])
