"""The child process of `to_pdf.py`. It writes the PDF, or else the characters that no font has.

Its folder is Typst's root, and holds only the document, its style and its pictures.
"""

import json
import os
import re
import socket
import sys
from pathlib import Path
from typing import Any

import typst

Formula = dict[str, Any]
UNDRAWN = re.compile(r'^error: .* the text `?"(.+)"`? could not be displayed', re.MULTILINE)


class Typesetter:
    def __init__(self, font_folders: list[str]) -> None:
        self.fonts = typst.Fonts(font_paths=font_folders)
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

    def typeset(self, formulas: list[Formula]) -> bytes:
        markup = Path("body.typ").read_bytes()
        try:
            # Only in an archival PDF does Typst refuse to draw an empty box.
            return self.compile(markup, formulas, pdf_standards=["a-2b"])
        except typst.TypstError as error:
            if missing := "".join(UNDRAWN.findall(error.diagnostic)):
                missing = re.sub(r"\\u\{(\w+)\}", lambda found: chr(int(found[1], 16)), missing)
                return "".join(dict.fromkeys(missing)).encode()
        faulty = self.faulty([each for each in formulas if each["code"] is not None])
        for formula in faulty:
            # It is then shown as its source.
            formula["code"] = None
        # Otherwise the document has something else that the archival standard forbids.
        return self.typeset(formulas) if faulty else self.compile(markup, formulas, pdf_tags=False)


if __name__ == "__main__":
    # Typst has no switch against downloading packages, but it honours a proxy, and this one refuses.
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        os.environ["https_proxy"] = f"http://127.0.0.1:{closed.getsockname()[1]}"
        try:
            order = json.load(sys.stdin.buffer)
            sys.stdout.buffer.write(Typesetter(order["fonts"]).typeset(order["formulas"]))
        except typst.TypstError as error:
            sys.exit(error.message)
