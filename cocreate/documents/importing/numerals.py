"""A number in the styles in which word processors count headings and lists."""

import re

# Markdown can count like this. Any other label stays as text.
PLAIN_NUMBER = re.compile(r"(0|[1-9][0-9]{0,7})[.)、．]?")
ROMAN = list(
    zip(
        (1000, 900, 500, 400, 100, 90, 50, 40, 10, 9, 5, 4, 1),
        ["M", "CM", "D", "CD", "C", "XC", "L", "XL", "X", "IX", "V", "IV", "I"],
        strict=True,
    )
)
SMALL = [
    "Zero",
    "One",
    "Two",
    "Three",
    "Four",
    "Five",
    "Six",
    "Seven",
    "Eight",
    "Nine",
    "Ten",
    "Eleven",
    "Twelve",
    "Thirteen",
    "Fourteen",
    "Fifteen",
    "Sixteen",
    "Seventeen",
    "Eighteen",
    "Nineteen",
]
TENS = ["Twenty", "Thirty", "Forty", "Fifty", "Sixty", "Seventy", "Eighty", "Ninety"]
SERIES = {"甲": "甲乙丙丁戊己庚辛壬癸", "①": "①②③④⑤⑥⑦⑧⑨⑩⑪⑫⑬⑭⑮⑯⑰⑱⑲⑳"}
CHINESE = {"一": ("零一二三四五六七八九", "十百千"), "壹": ("零壹贰叁肆伍陆柒捌玖", "拾佰仟")}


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
            SMALL[number]
            if number < 20
            else f"{TENS[number // 10 - 2]}-{SMALL[number % 10]}".removesuffix("-Zero")
        )
    if first == "1st":
        return f"{number}{'th' if 10 < number % 100 < 14 else {1: 'st', 2: 'nd', 3: 'rd'}.get(number % 10, 'th')}"
    if number <= len(SERIES.get(first, "")):
        return SERIES[first][number - 1]
    return f"{number:02}" if first == "01" else str(number)


def _roman(number: int) -> str:
    letters = ""
    for worth, letter in ROMAN:
        times, number = divmod(number, worth)
        letters += letter * times
    return letters


def _chinese(number: int, digits: str, units: str) -> str:
    places = zip(map(int, reversed(str(number))), ("", *units), strict=False)
    words = [digits[digit] + unit if digit else digits[0] for digit, unit in places]
    return "".join(reversed(words)).rstrip(digits[0]).replace(digits[0] * 2, digits[0])
