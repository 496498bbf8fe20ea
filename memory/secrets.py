"""Passwords, keys and account numbers, which no memory may hold."""

import re

_PASSWORD = r"(\bpass(word|code|phrase)\b|\bpwd\b|密码|口令)"
_CODE = (
    r"(\bpin\b|\b(api|access|secret|private|licen[cs]e|auth)[ _-]?(key|token|code)\b|密钥|秘钥|验证码|令牌)"
)
_IS = r"( (for|to|of|on) [^.,]{1,40}?)?(\s*(\bis\b|\bwas\b|'s|[:=：是为]|[改换设][成为]了?))+\s*"
# Letters and digits in one word.
_MIXED = r"(?<![!-~])(?=[!-~]*\d)(?=[!-~]*[a-z])[!-~]{6}"
_SECRET = re.compile(
    "|".join(
        [
            rf"{_PASSWORD}{_IS}([\"“]|[!-~]{{4,}}\s*($|[,，。]))",
            rf"({_PASSWORD}|{_CODE}){_IS}(?=[!-~]*\d)[!-~]{{4}}",
            rf"({_PASSWORD}|{_CODE})[^.。]{{0,24}}?{_MIXED}|{_MIXED}[^.。]{{0,20}}?{_PASSWORD}",
            r"(?<![a-z])((sk|pk|ghp|gho|xox[a-z]|hf|glpat)[-_]|AKIA|AIza)[\w-]{14}",
            r"-----BEGIN [A-Z ]*KEY|://[^\s/:]+:[^\s/@]+@",
            r"(?<![\w/=.#-])(?=([a-z]*\d+[a-z]){3})[a-z\d]{28}",
            # A card, a Chinese identity number, an American social security number.
            r"(?<![\d-])([3-6]\d{3}([ -]?\d){11,15}|\d{17}[\dx]|\d{3}-\d\d-\d{4})(?![\d-])",
        ]
    ),
    re.IGNORECASE | re.ASCII | re.MULTILINE,
)


def holds_secret(text: str) -> bool:
    return bool(_SECRET.search(text))
