"""Keys and account numbers, which their format gives away. No memory or quote may hold one."""

import re

_FORMATS = re.compile(
    "|".join(
        [
            r"(?<![a-z])((sk|pk|ghp|gho|xox[a-z]|hf|glpat)[-_]|AKIA|AIza)[\w-]{14}",
            r"-----BEGIN [A-Z ]*KEY|://[^\s/:]+:[^\s/@]+@",
            r"(?<![\w/=.#-])(?=([a-z]*\d+[a-z]){3})[a-z\d]{28}",
            # A card, a Chinese identity number, an American social security number.
            r"(?<![\d-])([3-6]\d{3}([ -]?\d){11,15}|\d{17}[\dx]|\d{3}-\d\d-\d{4})(?![\d-])",
        ]
    ),
    re.IGNORECASE | re.ASCII,
)
_WORD = re.compile(r"[!-~]{4,}")
# Four digits, letters with digits, a capital or a symbol within a word, or three words joined.
_CODE = re.compile(r"\d{4}|[A-Za-z]\d|\d[A-Za-z]|[a-z][A-Z]|\w[!#$%&*+=?@^_~]\w|\w-\w{1,30}-\w")


def codes_in(text: str) -> set[str]:
    """The words that could be a password or a code. Only their meaning tells whether they are."""
    return {word.strip(".,;:!?\"'()") for word in _WORD.findall(text) if _CODE.search(word)}


def holds_secret(text: str) -> bool:
    return bool(_FORMATS.search(text))
