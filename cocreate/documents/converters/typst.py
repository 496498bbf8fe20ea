"""Runs Typst, and fetches a font when the server has none for a character of a PDF or a diagram."""

import base64
import json
import re
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

from django.conf import settings
from django.utils.translation import gettext as _

from cocreate.documents.converters import downloads
from cocreate.documents.converters.child_process import python_command, run_capped
from cocreate.errors import Refusal
from cocreate.text.cjk import is_cjk

WORKER = python_command(f"{__package__}.typst_worker")
CJK_FONT = downloads.Package("font-ttf-noto-cjk", ">=2")
EMOJI_FONT = downloads.Package("font-ttf-noto-emoji", ">=2")
EMOJI = re.compile("[\u231a-\u2bff\ufe0f\U0001f000-\U0001faff]")


class TypstResult(NamedTuple):
    """Either `output`, or the characters that no font has."""

    output: bytes
    missing: str
    # Why a font that would have them could not be fetched.
    failure: str = ""


def quoted(text: str) -> str:
    return '"' + re.sub(r'[\\"\x00-\x1f]', lambda found: f"\\u{{{ord(found[0]):x}}}", text) + '"'


def typeset(formulas: list[dict[str, Any]], files: dict[str, bytes], fonts: list[str]) -> TypstResult:
    """A PDF of `body.typ`, which is one of `files`."""
    style = Path(settings.ASSETS_DIR, "templates", "files", "book.typ").read_bytes()
    job = json.dumps({"formulas": formulas, "fonts": fonts}).encode()
    finished = run_capped(WORKER, job, files | {"style.typ": style})
    if finished.status:
        reason = " ".join(finished.errors.strip().splitlines()[-1:])[:300] or finished.status
        raise Refusal(_("Typst could not make the PDF: %(reason)s") % {"reason": reason})
    is_pdf = finished.output.startswith(b"%PDF")
    return TypstResult(finished.output, "") if is_pdf else TypstResult(b"", finished.output.decode())


def missing_characters(text: str, fonts: list[str]) -> str:
    """Those that no font of this machine or in those folders has."""
    files = {"book.json": b'{"language": "en"}', "body.typ": f"#{quoted(text)}".encode()}
    return typeset([], files, fonts).missing


def pngs_of(drawings: list[tuple[str, int]]) -> list[bytes | None]:
    """Each is an SVG and a width in pixels. Typst draws them, because it finds a font for any script."""
    job = json.dumps({"drawings": drawings, "fonts": [".", str(EMOJI_FONT.folder)]}).encode()
    finished = run_capped(WORKER, job, chinese_font_for_pictures())
    pngs = [None] * len(drawings) if finished.status else json.loads(finished.output)
    return [base64.b64decode(each) if each else None for each in pngs]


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


def with_fonts(attempt: Callable[[list[str]], TypstResult]) -> TypstResult:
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
        except downloads.DownloadError as failure:
            return result._replace(failure=str(failure))
