"""The child process of `typst.py`. It writes pictures, or a PDF, or else the characters that no font has.

Its folder is Typst's root, and holds only the document, its style and its pictures.
"""

import base64
import json
import os
import re
import socket
import sys
import unicodedata
from pathlib import Path
from typing import Any

import typst

Formula = dict[str, Any]
UNDRAWN = re.compile(r'^error: .* the text `?"(.+)"`? could not be displayed', re.MULTILINE)
PICTURE = b"""#set page(width: auto, height: auto, margin: 0pt, fill: white)
#image(bytes(sys.inputs.svg), format: "svg", width: float(sys.inputs.width) * 1pt)"""


class Typesetter:
    def __init__(self, fonts: typst.Fonts) -> None:
        self.fonts = fonts
        self.style = Path("style.typ").read_bytes()

    def compile(self, markup: bytes, formulas: list[Formula], **options: Any) -> bytes:
        compiler = typst.Compiler(
            root=".", font_paths=self.fonts, package_path="none", package_cache_path="none"
        )
        pdf = compiler.compile(self.style + markup, sys_inputs={"formulas": json.dumps(formulas)}, **options)
        assert isinstance(pdf, bytes)
        return pdf

    def faulty(self, formulas: list[Formula]) -> list[Formula]:
        """Found by halving, since an error does not say which of them caused it."""
        try:
            self.compile(b"#range(formulas.len()).map(formula).join()", formulas, pdf_tags=False)
        except typst.TypstError:
            half = len(formulas) // 2
            return self.faulty(formulas[:half]) + self.faulty(formulas[half:]) if half else formulas
        return []

    def lacks(self, character: str) -> bool:
        """A letter is also reported if only its accent is missing."""
        try:
            self.compile(f'#"{character}"'.encode(), [], pdf_standards=["a-2b"])
        except typst.TypstError as error:
            return bool(_undrawn_in(error))
        return False

    def typeset(self, formulas: list[Formula]) -> bytes:
        markup = Path("body.typ").read_bytes()
        try:
            # Only in an archival PDF does Typst refuse to draw an empty box.
            return self.compile(markup, formulas, pdf_standards=["a-2b"])
        except typst.TypstError as error:
            missing = _undrawn_in(error)
            if any(map(_is_accent, missing)):
                missing = "".join(each for each in missing if _is_accent(each) or self.lacks(each))
            if missing:
                return missing.encode()
        faulty = self.faulty([each for each in formulas if each["code"] is not None])
        for formula in faulty:
            # It is then shown as its source.
            formula["code"] = None
        # Otherwise the document has something else that the archival standard forbids.
        return self.typeset(formulas) if faulty else self.compile(markup, formulas, pdf_tags=False)


def _is_accent(character: str) -> bool:
    return unicodedata.category(character).startswith("M")


def _undrawn_in(error: typst.TypstError) -> str:
    escaped = "".join(UNDRAWN.findall(error.diagnostic))
    text = re.sub(r"\\u\{(\w+)\}", lambda found: chr(int(found[1], 16)), escaped)
    return "".join(each for each in dict.fromkeys(text) if not each.isascii())


def png_of(svg: str, width: int, fonts: typst.Fonts) -> str | None:
    """In base64, and `width` pixels wide."""
    compiler, inputs = typst.Compiler(root=".", font_paths=fonts), {"svg": svg, "width": str(width)}
    try:
        png = compiler.compile(PICTURE, format="png", ppi=72, sys_inputs=inputs)
    except typst.TypstError:
        return None
    return base64.b64encode(png).decode() if isinstance(png, bytes) else None


def result_of(job: dict[str, Any]) -> bytes:
    fonts = typst.Fonts(font_paths=job["fonts"])
    if "drawings" in job:
        return json.dumps([png_of(svg, width, fonts) for svg, width in job["drawings"]]).encode()
    return Typesetter(fonts).typeset(job["formulas"])


if __name__ == "__main__":
    # Typst has no switch against downloading packages, but it honours a proxy, and this one refuses.
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        os.environ["https_proxy"] = f"http://127.0.0.1:{closed.getsockname()[1]}"
        try:
            sys.stdout.buffer.write(result_of(json.load(sys.stdin.buffer)))
        except typst.TypstError as error:
            sys.exit(error.message)
