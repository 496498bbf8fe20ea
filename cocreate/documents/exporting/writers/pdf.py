"""A manuscript as a PDF. pandoc writes Typst's markup, and Typst sets it.

That markup is a programming language. So no word of a document is in it but inside a string that we have quoted.
"""

import json
import re
from collections import defaultdict
from itertools import pairwise
from typing import Any

from django.utils.translation import gettext as _

from cocreate.documents.converters.pandoc_tree import Node, attributes, node, rewritten
from cocreate.documents.converters.typst import TypstResult, font_folders, quoted, typeset, with_fonts
from cocreate.documents.exporting.tree import Tree, clean, is_figure
from cocreate.documents.models import ExportSettings
from cocreate.errors import Refusal, Unavailable

# With more characters than both of these shown by their codes, a PDF would be of no use.
MOST_CODES, LARGEST_SHARE_OF_CODES = 20, 0.05
# Typst refuses a longer one.
LONGEST_ADDRESS = 8000
# Latin, Greek and Cyrillic letters, digits, and the signs after which a line does not break anyway.
UNBREAKABLE, LONGEST_WORD = "[!-,.0-~\u00c0-\u024f\u0370-\u0482]", 39
# `clean` takes these control characters out of every text.
FORMULA = re.compile("\x01(.*?)\x02", re.DOTALL)
# Typst puts no gap between their columns.
COLUMNS = re.compile(r"\\begin\{(cases|array|matrix|smallmatrix)\}.*?(?:\\end\{\1\}|\Z)", re.DOTALL)
# The code that pandoc writes in a formula, and what does the same in book.typ without any.
FORMULA_CODE = (
    (r"#box\(stroke: black, inset: 3pt, \[\$ (.*?) \$\]\)", r"boxed(\1)"),
    (r"#hide\[((?:\\.|[^]\\])*)\]", r"phantom(\1)"),
    (r"#scale\(x: \d+%, y: \d+%\)\[((?:\\.|[^]\\])*)\]", r"\1"),
    (r"#h\((-?[\d.]+)em\)", r'gap("\1")'),
    (r"#none\b", "zws"),
    (r", inverted: #true\b", ""),
)


def to_pdf(tree: Tree, settings: ExportSettings) -> bytes:
    manuscript, markup = tree.manuscript, TypstMarkup(tree)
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

    def attempt(fonts: list[str], missing: str = "") -> TypstResult:
        # Outside ASCII, these have characters only inside their strings.
        codes = {ord(each): f"[{_code(each)}]" for each in missing}
        texts = {"book.json": json.dumps(about, ensure_ascii=False), "body.typ": f"#show: book\n{body}"}
        formulas = [
            each if source == each["source"] else each | {"source": source, "code": None}
            for each in markup.formulas
            for source in [each["source"].translate(codes)]
        ]
        return typeset(
            formulas, files | {name: each.translate(codes).encode() for name, each in texts.items()}, fonts
        )

    pdf, missing, failure = with_fonts(attempt)
    text = "".join(chapter.source for chapter in manuscript.chapters)
    if missing and sum(map(text.count, missing)) <= max(MOST_CODES, len(text) * LARGEST_SHARE_OF_CODES):
        pdf = attempt(font_folders(), missing).output
    if pdf:
        return pdf
    problem = _(
        "No font on the server has these characters: %(characters)s. Install one that does, such as Noto, or use Print."
    ) % {"characters": " ".join(each if each.isprintable() else _code(each) for each in missing[:12])}
    raise Unavailable(f"{problem} ({failure})") if failure else Refusal(problem)


def _code(character: str) -> str:
    return f"U+{ord(character):04X}"


def _with_word_breaks(each: Node) -> list[Node] | None:
    """Typst lets a word that is too long for its line run over the next column, or off the page."""
    if each["t"] != "Table":
        return _with_breaks(each, LONGEST_WORD)
    (_, classes, [[_, longest]]), *parts = each["c"]
    table = node("Table", [attributes(), *rewritten(parts, lambda part: _with_breaks(part, int(longest)))])
    opening, closing = (node("RawBlock", ["typst", code]) for code in ("#small-table[", "]"))
    return [opening, table, closing] if "small" in classes else [table]


def _with_breaks(each: Node, longest: int) -> list[Node] | None:
    """Not as a show rule, which fails after some hundreds of matches in one paragraph."""
    if each["t"] not in ("Str", "Code"):
        return None
    text = each["c"] if each["t"] == "Str" else each["c"][1]
    words = re.finditer(f"{UNBREAKABLE}{{{longest + 1},}}", text)
    # Fewer places in a long one, since each costs time.
    places = [
        at for word in words for at in range(word.start(), word.end(), 1 if len(word[0]) < 200 else 4)[1:]
    ]
    nodes = []
    for start, end in pairwise([0, *places, len(text)]):
        piece = text[start:end] if each["t"] == "Str" else [attributes(), text[start:end]]
        nodes += [node("RawInline", ["typst", "#may-break;"]), node(each["t"], piece)]
    return nodes[1:]


class TypstMarkup:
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
        self.tree.rewrite(_with_word_breaks)
        self.tree.rewrite(self.visit)
        return FORMULA.sub(self.formula, self.tree.write("--to=typst").decode())

    def visit(self, each: Node) -> list[Node] | None:
        def raw(code: str, kind: str = "RawInline") -> list[Node]:
            return [node(kind, ["typst", code])]

        content = each.get("c", [])
        match each["t"]:
            case "Str":
                return raw(f"#{quoted(content)};")
            case "Code":
                return raw(f"#raw({quoted(content[1])});")
            case "CodeBlock":
                language = quoted(content[0][1][0]) if content[0][1] else "none"
                return raw(f"#raw(block: true, lang: {language}, {quoted(content[1])})", "RawBlock")
            case "LineBreak":
                return raw("#linebreak();")
            case "HorizontalRule":
                return raw("#scene-break", "RawBlock")
            case "Image":
                picture = self.tree.pictures[content[2][0]]
                description = _description(content[1])
                return raw(f"#picture({quoted(picture.name)}, {picture.width * 0.75:.2f}pt, {description});")
            case "Math":
                is_block = content[0]["t"] == "DisplayMath"
                self.formulas.append({"source": content[1], "block": is_block, "code": None})
                content[1] = COLUMNS.sub(lambda found: found[0].replace("&", r"&\quad "), content[1])
                return [*raw(f"\x01{len(self.formulas) - 1}:"), each, *raw("\x02")]
            case "Header":
                level, anchor, words = content[0], content[1][0], content[2]
                label = f"<h{self.labels[anchor]}>" if anchor else ""
                return [node("Plain", [*raw(f"#heading(level: {level})["), *words, *raw(f"]{label}")])]
            case "Link" if len(content[2][0].encode()) > LONGEST_ADDRESS:
                return list(content[1])
            case "Link":
                address = content[2][0]
                target = f'"h{self.labels[address[1:]]}"' if address.startswith("#") else quoted(address)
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
