"""Amid English prompts, a small model answers in Chinese only if it is told to, so code has to spot Chinese."""

import re

from cocreate.text.cjk import HANGUL, KANA, is_chinese

# Japanese and Korean can be mostly Chinese characters too.
KANA_OR_HANGUL = re.compile(f"[{KANA}{HANGUL}]")


def writes_chinese(text: str) -> bool:
    return is_chinese(text) and not KANA_OR_HANGUL.search(text)
