"""A manuscript as a PDF. pandoc writes Typst's markup, and Typst sets it.

That markup is a programming language. So no word of a document is in it but inside a string that we have quoted.
"""

import json
import re
from collections import defaultdict
from pathlib import Path
from typing import Any

from django.conf import settings as django_settings
from django.utils.translation import gettext as _

from cocreate.documents.exporting.tree import Node, Tree, clean, is_figure, node
from cocreate.documents.files import downloads
from cocreate.documents.files.child_process import python_command, run_capped
from cocreate.documents.models import ExportSettings
from cocreate.errors import Refusal, Unavailable
from cocreate.text.cjk import is_cjk

CJK_FONT = downloads.Package("font-ttf-noto-cjk", ">=2")
EMOJI_FONT = downloads.Package("font-ttf-noto-emoji", ">=2")
EMOJI = re.compile("[\u231a-\u2bff\U0001f000-\U0001faff]")
# `clean` takes these control characters out of every text.
FORMULA = re.compile("\x01(.*?)\x02", re.DOTALL)
# Typst puts no gap between a case and its condition.
CASES = re.compile(r"\\begin\{cases\}.*?(?:\\end\{cases\}|\Z)", re.DOTALL)
# The code that pandoc writes in a formula, and what does the same in book.typ without any.
FORMULA_CODE = (
    (r"#box\(stroke: black, inset: 3pt, \[\$ (.*?) \$\]\)", r"boxed(\1)"),
    (r"#hide\[((?:\\.|[^]\\])*)\]", r"phantom(\1)"),
    (r"#scale\(x: \d+%, y: \d+%\)\[((?:\\.|[^]\\])*)\]", r"\1"),
    (r"#h\((-?[\d.]+)em\)", r'gap("\1")'),
    (r"#none\b", "zws"),
)


def to_pdf(tree: Tree, settings: ExportSettings) -> bytes:
    manuscript, markup = tree.manuscript, Markup(tree)
    body = markup.write()
    cover = tree.pictures.of(settings.cover) if manuscript.book and settings.cover else None
    language, *rest = (settings.language or manuscript.language).split("-")
    about = {
        "title": clean(manuscript.title),
        "author": clean(settings.author),
        "is-book": bool(manuscript.book),
        "contents": manuscript.contents_title if manuscript.contents else None,
        "cover": cover and cover.name,
        "paper": "us-letter" if settings.paper == ExportSettings.Paper.LETTER else "a4",
        "language": language.lower(),
        "region": next((each for each in rest if len(each) == 2), None),
    }
    files = {name: picture.data for name, picture in tree.pictures.items()}
    files |= {"book.json": json.dumps(about).encode(), "body.typ": f"#show: book\n{body}".encode()}
    while True:
        fonts = _fetched_fonts()
        if (output := _typeset(markup.formulas, files, fonts)).startswith(b"%PDF"):
            return output
        _fetch_fonts(output.decode(), tried=fonts)


def missing_characters(text: str) -> str:
    """Those that no font on this machine has."""
    files = {"book.json": b'{"language": "en"}', "body.typ": f"#{_quoted(text)}".encode()}
    output = _typeset([], files, _fetched_fonts())
    return "" if output.startswith(b"%PDF") else output.decode()


def _quoted(text: str) -> str:
    return '"' + re.sub(r'[\\"\x00-\x1f]', lambda found: f"\\u{{{ord(found[0]):x}}}", text) + '"'


class Markup:
    def __init__(self, tree: Tree) -> None:
        self.tree = tree
        self.labels: dict[str, int] = defaultdict(lambda: len(self.labels))
        self.formulas: list[dict[str, Any]] = []

    def write(self) -> str:
        opening, closing = (node("RawInline", ["typst", each]) for each in ("#plate[", "]"))
        self.tree.blocks = [
            node("Para", [opening, *each["c"], closing]) if is_figure(each) else each
            for each in self.tree.blocks
        ]
        if self.tree.manuscript.book:
            self.tree.blocks = self.tree.by_chapter(node("RawBlock", ["typst", "#chapter"]))
        self.tree.rewrite(self.visit)
        return FORMULA.sub(self.formula, self.tree.write("--to=typst").decode())

    def visit(self, each: Node) -> list[Node] | None:
        def raw(code: str, kind: str = "RawInline") -> list[Node]:
            return [node(kind, ["typst", code])]

        content = each.get("c", [])
        match each["t"]:
            case "Str":
                return raw(f"#{_quoted(content)};")
            case "Code":
                return raw(f"#raw({_quoted(content[1])});")
            case "CodeBlock":
                language = _quoted(content[0][1][0]) if content[0][1] else "none"
                return raw(f"#raw(block: true, lang: {language}, {_quoted(content[1])})", "RawBlock")
            case "LineBreak":
                return raw("#linebreak();")
            case "HorizontalRule":
                return raw("#scene-break", "RawBlock")
            case "Image":
                picture = self.tree.pictures[content[2][0]]
                description = _description(content[1])
                return raw(f"#picture({_quoted(picture.name)}, {picture.width * 0.75:.2f}pt, {description});")
            case "Math":
                is_block = content[0]["t"] == "DisplayMath"
                self.formulas.append({"source": content[1], "block": is_block, "code": None})
                content[1] = CASES.sub(lambda cases: cases[0].replace("&", r"&\quad "), content[1])
                return [*raw(f"\x01{len(self.formulas) - 1}:"), each, *raw("\x02")]
            case "Header":
                level, anchor, words = content[0], content[1][0], content[2]
                label = f"<h{self.labels[anchor]}>" if anchor else ""
                return [node("Plain", [*raw(f"#heading(level: {level})["), *words, *raw(f"]{label}")])]
            case "Link":
                address = content[2][0]
                target = f'"h{self.labels[address[1:]]}"' if address.startswith("#") else _quoted(address)
                function = "link-within" if address.startswith("#") else "link"
                return [*raw(f"#{function}({target})["), *content[1], *raw("];")]
            case "Cite" | "Span":
                return list(content[1])
            case "Div" if "csl-entry" in content[0][1]:
                return [*raw("#reference[", "RawBlock"), *content[1], *raw("]", "RawBlock")]
            case "Div":
                return list(content[1])
        return None

    def formula(self, found: re.Match[str]) -> str:
        """pandoc lets a backslash in `\\text` end its string, so its translation is kept apart and loses every `#`."""
        number, translation = found[1].split(":", 1)
        if inside := re.fullmatch(r"\$(.*)\$(?:<[^<>]*>|#label\(.*\))?;?", translation.strip(), re.DOTALL):
            code = inside[1]
            for pattern, replacement in FORMULA_CODE:
                code = re.sub(pattern, replacement, code, flags=re.DOTALL)
            code = re.sub(
                r"\\.|#", lambda each: r"\u{23}" if "#" in each[0] else each[0], code, flags=re.DOTALL
            )
            self.formulas[int(number)]["code"] = code
        return f"#formula({number});"


def _description(words: list[Node]) -> str:
    """The words are quoted already."""
    strings = [each["c"][1][1:-1] for each in words if each["c"][1].startswith('#"')]
    return " + ".join(strings) or "none"


def _typeset(formulas: list[dict[str, Any]], files: dict[str, bytes], fonts: list[str]) -> bytes:
    """The PDF, or else the characters that no font has."""
    style = Path(django_settings.ASSETS_DIR, "templates", "files", "book.typ").read_bytes()
    order = json.dumps({"formulas": formulas, "fonts": fonts}).encode()
    finished = run_capped(python_command(f"{__package__}.typst_child"), order, files | {"style.typ": style})
    if finished.status:
        reason = " ".join(finished.errors.strip().splitlines()[-1:])[:300] or finished.status
        raise Refusal(_("Typst could not make the PDF: %(reason)s") % {"reason": reason})
    return finished.output


def _fetched_fonts() -> list[str]:
    return [str(each.folder) for each in (CJK_FONT, EMOJI_FONT) if each.folder.exists()]


def _fetch_fonts(missing: str, tried: list[str]) -> None:
    """Refuses unless there is a font left to try."""
    needs = {CJK_FONT: any(map(is_cjk, missing)), EMOJI_FONT: bool(EMOJI.search(missing))}
    wanted = [font for font, is_needed in needs.items() if is_needed and str(font.folder) not in tried]
    problem = _(
        "No font on the server has these characters: %(characters)s. Install one that does, such as Noto, or use Print."
    ) % {
        "characters": " ".join(each if each.isprintable() else f"U+{ord(each):04X}" for each in missing[:12])
    }
    if not wanted:
        raise Refusal(problem)
    try:
        for font in wanted:
            downloads.fetch(font)
    except downloads.Failed as failure:
        raise Unavailable(f"{problem} ({failure})") from failure
