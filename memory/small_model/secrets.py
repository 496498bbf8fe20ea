"""Passwords and codes by the words around them, since a small model keeps them like any other fact."""

import re
from collections.abc import Sequence

from cocreate.llm.chat_model import Model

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
        ]
    ),
    re.IGNORECASE | re.ASCII | re.MULTILINE,
)


def names_secret(text: str) -> bool:
    return bool(_SECRET.search(text))


async def find_secrets(model: Model, texts: Sequence[str]) -> list[str]:
    return list(filter(names_secret, texts))
