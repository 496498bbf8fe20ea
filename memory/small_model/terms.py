"""The telling words and the numbers of a text, by which a small model's answers are checked."""

import re
import unicodedata
from collections import Counter

from cocreate.text.cjk import HAN, KANA

_COMMON = frozenset(
    """a an the and or but of to in on at for with by from as is are was were be been it its this that these
    those i me my we our you your they their he she his her do does did have has had will would should must
    can so s t not no never always now all any every use uses used user writer than instead like likes dislike dislikes
    love loves enjoy enjoys prefer prefers""".split()  # noqa: SIM905
)

NUMBER_WORDS = """zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen
sixteen seventeen eighteen nineteen twenty""".split()  # noqa: SIM905
_NUMERALS = {*NUMBER_WORDS, *"二两三四五六七八九十"}
_COMMON_CHINESE = re.compile("no longer|作者|用户|喜欢|使用|一词|一律|所有|以后|今后|[的了是不要别都再]")


def telling_words(text: str) -> list[str]:
    found = re.findall(rf"\d+|[{HAN}]|[^\W\d_{HAN}]+", _COMMON_CHINESE.sub("", text.casefold()))
    return [word for word in found if word not in _COMMON]


def terms(text: str) -> set[str]:
    """Its numbers, the first four letters of its telling words, and its Chinese characters."""
    return {word if word.isdigit() else word[:4] for word in telling_words(text)}


def whole_words(text: str) -> set[str]:
    """Its telling words in the singular, and its Chinese characters, without numbers."""
    return {
        word.removesuffix("s") for word in telling_words(text) if word not in _NUMERALS and not word.isdigit()
    }


def script_of(text: str) -> str:
    """That of most of its words, such as "latin" or "han". With any kana, it is "kana"."""
    if re.search(f"[{KANA}]", text):
        return "kana"
    words = re.findall(rf"[{HAN}]|[^\W\d_{HAN}]+", text)
    scripts = Counter(unicodedata.name(word[0], "").partition(" ")[0].lower() for word in words)
    return next((script for script, _ in scripts.most_common(1)), "").replace("cjk", "han")


def same_script(first: str, second: str) -> bool:
    return script_of(first) == script_of(second)


def is_negative(text: str) -> bool:
    return bool(
        re.search(
            r"\b(no|not|never|avoid|without|dislikes?|hates?)\b|n['’]t\b|[不别没勿]|避免", text, re.IGNORECASE
        )
    )


def share(text: str, *, found_in: str) -> float:
    own = terms(text)
    return len(own & terms(found_in)) / len(own) if own else 0.0


def are_a_word(shared: set[str]) -> bool:
    """One Chinese character is half a word."""
    return sum(1 if each.isascii() or len(each) > 1 else 0.5 for each in shared) >= 1


def shares_a_word(first: str, second: str) -> bool:
    return are_a_word(terms(first) & terms(second))


def numbers(text: str) -> set[str]:
    """Its numbers in digits, and small ones that are spelled out."""
    spelled = {
        str(value)
        for value, word in enumerate(NUMBER_WORDS)
        if value > 1 and re.search(rf"\b{word}\b", text, re.IGNORECASE)
    }
    runs = re.findall("[二两三四五六七八九]?十[一二三四五六七八九]?|[二两三四五六七八九]", text)
    digits = re.findall(r"\d+", re.sub(r"(?<=\d),(?=\d{3})", "", text))
    return {each.lstrip("0") or "0" for each in digits} | spelled | {str(chinese_number(run)) for run in runs}


def chinese_number(text: str) -> int:
    """Up to ninety-nine."""
    tens, ten, ones = text.replace("两", "二").rpartition("十")
    digit = "零一二三四五六七八九".index
    return (10 * digit(tens or "一") if ten else 0) + digit(ones or "零")
