"""The fonts that are fetched when the server has none for a character of a PDF or a diagram."""

import re
from collections.abc import Callable
from typing import NamedTuple

from cocreate.documents.files import downloads
from cocreate.text.cjk import is_cjk

CJK_FONT = downloads.Package("font-ttf-noto-cjk", ">=2")
EMOJI_FONT = downloads.Package("font-ttf-noto-emoji", ">=2")
EMOJI = re.compile("[\u231a-\u2bff\ufe0f\U0001f000-\U0001faff]")


class Attempt(NamedTuple):
    """Either `output`, or the characters that no font has."""

    output: bytes
    missing: str
    # Why a font that would have them could not be fetched.
    failure: str = ""


def font_folders() -> list[str]:
    return [str(each.folder) for each in (CJK_FONT, EMOJI_FONT) if each.folder.exists()]


def chinese_font_for_pictures() -> dict[str, bytes]:
    """The fetched one by its file's name, if there is one, and less its last glyph.

    It has the most glyphs that a font can. Typst sets those in a PDF, but in a picture it draws none of them.
    """
    fonts = {}
    for path in CJK_FONT.folder.glob("fonts/NotoSansCJKsc*.ttf"):
        font = bytearray(path.read_bytes())
        # In the list of its tables: the length of the one that says where each glyph is.
        at = font.index(b"loca") + 12
        font[at : at + 4] = min(int.from_bytes(font[at : at + 4]), 4 * 0xFFFF).to_bytes(4)
        fonts[path.name] = bytes(font)
    return fonts


def with_fonts(attempt: Callable[[list[str]], Attempt]) -> Attempt:
    """Calls it with the folders of fonts, and again for as long as a further font may help."""
    while True:
        result = attempt(tried := font_folders())
        missing = "".join(filter(str.isprintable, result.missing))
        needs = {CJK_FONT: any(map(is_cjk, missing)), EMOJI_FONT: bool(EMOJI.search(missing))}
        wanted = [font for font, is_needed in needs.items() if is_needed and str(font.folder) not in tried]
        if not wanted:
            return result
        try:
            downloads.fetch(wanted[0])
        except downloads.Failed as failure:
            return result._replace(failure=str(failure))
