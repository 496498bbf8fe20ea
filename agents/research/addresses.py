"""Web addresses, and where they end in running text."""

import re
import unicodedata
from ipaddress import ip_address
from urllib.parse import urlsplit

from cocreate.text.cjk import is_cjk

MAX_URL = 2000
START = re.compile("https?://", re.IGNORECASE | re.ASCII)
NEXT_IN_LIST = re.compile("[,;]https?://", re.IGNORECASE)
BRACKETS = {")": "(", "]": "["}


def is_web_address(url: str) -> bool:
    try:
        parts = urlsplit(url)
        has_place = bool(parts.hostname) and parts.port != 0
    except ValueError:
        return False
    return has_place and bool(START.match(url)) and url.isprintable() and len(url) <= MAX_URL


def is_private_host(host: str) -> bool:
    """Whether its name or number shows that it is on this machine or its network."""
    try:
        return not ip_address(host).is_global
    except ValueError:
        return "." not in host


def urls_in(text: str) -> list[str]:
    """The http(s) addresses in the text, in order and without repeats."""
    urls, position = [], 0
    while found := START.search(text, position):
        start = found.start()
        rest = NEXT_IN_LIST.split(text[start : start + MAX_URL + 1], maxsplit=1)[0]
        url = _leading_address(rest, before=text[max(start - 2, 0) : start])
        urls.append(url)
        position = max(start + len(url), found.end())
    return list(dict.fromkeys(filter(is_web_address, urls)))


def _leading_address(text: str, *, before: str) -> str:
    marked_off = before.endswith(("<", "]("))
    takes_chinese = marked_off
    opened: list[int] = []
    end = len(text)
    for index, character in enumerate(text):
        if character in "([":
            opened.append(index)
            # What follows an unclosed bracket is scanned again, so a long run of them would take seconds.
            if len(opened) > 3:
                break
        elif character in BRACKETS:
            fits = bool(opened) and text[opened[-1]] == BRACKETS[character]
            if not fits:
                end = index
                break
            opened.pop()
        elif not _can_be_in_address(character):
            end = index
            break
        elif is_cjk(character) and not takes_chinese:
            if not _starts_a_part(text[:index], before):
                end = index
                break
            takes_chinese = True
    if marked_off and text[end : end + 1] in (">", ")"):
        return text[:end]
    return text[: min([end, *opened])].rstrip(".,;:!?'*_~")


def _can_be_in_address(character: str) -> bool:
    if character.isascii():
        return character.isprintable() and character not in ' <>"`\\^{|}'
    return unicodedata.category(character)[0] in "LMN" or character in "–·"


def _starts_a_part(address: str, before: str) -> bool:
    """Whether Chinese after this much of an address is more of it. No space marks the sentence's return."""
    if address.endswith(("://", "=", "#", "_(", "/wiki/", "/item/")):
        return True
    set_in_chinese = before[-1:].isalpha()
    return address.endswith("/") and not set_in_chinese
