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


def holds_secret(text: str) -> bool:
    return bool(_FORMATS.search(text))
