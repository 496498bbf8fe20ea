"""Chinese, Japanese and Korean characters. The ranges go between the brackets of a regular expression."""

import re
import unicodedata

HAN = r"\u3400-\u9fff"
# Only the letters: Chinese uses the middle dot of this block too.
KANA = r"\u3041-\u30fa"
HANGUL = r"\uac00-\ud7a3"
# The scripts that have no spaces between words, among which is Thai.
UNSPACED = rf"\u0e00-\u0e7f\u3040-\u30ff{HAN}"


def is_cjk(character: str) -> bool:
    """Whether it is a Chinese, Japanese or Korean letter or punctuation mark."""
    # Emoji are wide too.
    return unicodedata.east_asian_width(character) in "WFH" and unicodedata.category(character) != "So"


def is_chinese(text: str) -> bool:
    """Whether it has more Chinese characters than Latin words."""
    return len(re.findall(f"[{HAN}]", text)) > len(re.findall("[A-Za-z]+", text))
