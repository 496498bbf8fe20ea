"""Passwords, keys and account numbers, which no memory may hold."""

import re

_PASSWORD = r"(pass(word|code|phrase)|密码|口令)"
_CODE = (
    r"(\bpin\b|\b(api|access|secret|private|licen[cs]e|auth)[ _-]?(key|token|code)\b|密钥|秘钥|验证码|令牌)"
)
_IS = r"( (for|to|of|on) [^.,]{1,40}?)?\s*(\bis\b|[:=]|：|是|为)\s*"
_SECRET = re.compile(
    "|".join(
        [
            rf"{_PASSWORD}{_IS}“?[!-~]{{4}}",
            rf"({_PASSWORD}|{_CODE})({_IS}|\s*)“?(?=[!-~]*\d)[!-~]{{4}}",
            r"(?<![a-z])(sk|pk|ghp|gho|xox[a-z]|hf|glpat)[-_][\w-]{12}",
            r"AKIA[0-9A-Z]{12}|-----BEGIN [A-Z ]*KEY|://[^\s/:]+:[^\s/@]+@",
            r"(?<![\w/=.-])(?=[a-z]*\d)(?=\d*[a-z])[a-z\d]{28}",
            r"(?<!\d)(\d{4}[ -]?){3}\d{3,7}(?!\d)",
        ]
    ),
    re.IGNORECASE | re.ASCII,
)


def holds_secret(text: str) -> bool:
    return bool(_SECRET.search(text))
