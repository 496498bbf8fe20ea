"""pandoc's tree as our Markdown. pandoc's own writers escape much that a writer would have to look at."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from itertools import count
from typing import Any
from urllib.parse import quote

from django.utils.translation import gettext as _

from cocreate.documents.converters.pandoc_tree import Node, items_of, node, nodes_in
from cocreate.documents.importing.conversion import ANCHOR, PLACEHOLDER, Conversion, plain_text
from cocreate.documents.importing.markdown_inlines import (
    BLANK,
    CODE,
    EMPHASIS,
    STRONG,
    STRUCK,
    MarkdownStyle,
    Marks,
    Piece,
    is_linked,
    write_inlines,
)
from cocreate.documents.importing.nesting import embedded_blocks, grid_of, nested
from cocreate.text.cjk import is_cjk
from cocreate.text.markdown_escaping import escape_inline, escape_opening, fenced, heading_anchor
from cocreate.text.numerals import numeral

MARKS = {"Strong": STRONG, "Emph": EMPHASIS, "Strikeout": STRUCK}
SPACES = {"Space": " ", "SoftBreak": " ", "LineBreak": "\n"}
RULERS = {"AlignCenter": ":---:", "AlignRight": "---:"}
# How each of pandoc's styles that Markdown lacks writes 1, and what stands around that.
NUMBER_STYLES = {"LowerAlpha": "a", "UpperAlpha": "A", "LowerRoman": "i", "UpperRoman": "I"}
DELIMITERS = {"OneParen": "{}) ", "TwoParens": "({}) "}
RAISED = str.maketrans(
    "0123456789+-−=()abcdefghijklmnoprstuvwxyz", "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻⁻⁼⁽⁾ᵃᵇᶜᵈᵉᶠᵍʰⁱʲᵏˡᵐⁿᵒᵖʳˢᵗᵘᵛʷˣʸᶻ"
)
LOWERED = str.maketrans("0123456789+-−=()aehijklmnoprstuvx", "₀₁₂₃₄₅₆₇₈₉₊₋₋₌₍₎ₐₑₕᵢⱼₖₗₘₙₒₚᵣₛₜᵤᵥₓ")
SCRIPTS = {"Superscript": ("^", RAISED), "Subscript": ("_", LOWERED)}
# These mean the same on the line. Word raises the ending of an ordinal number unasked.
NEEDS_NO_SCRIPT = re.compile(r"\W*|\[.*\]|st|nd|rd|th")
SCHEME = re.compile(r"([a-z][a-z0-9+.-]*):", re.IGNORECASE)
TYPED_SCENE_BREAK = re.compile(r"\\\*(?: ?\\\*){2,9}")
TASK = re.compile("^([☐☒☑]) ")
BRACED_MATRIX = re.compile(
    r"\\left\\\{ \\begin\{matrix\}((?>(?:(?!\\begin|\\end).)*))\\end\{matrix\} \\right\.(?:\\ )?", re.DOTALL
)
# It stands for a footnote's label until all the notes are known.
NOTE = "\ufdd2"
NO_MARKS: Marks = frozenset()
# Gives an image's address in the document, "" to leave it out, or None if it is lost.
AddressOf = Callable[[str], str | None]


def safe_address(address: str, *schemes: str) -> str:
    """The address as Markdown can hold it, or "" if it has another scheme."""
    address = re.sub("[\x00-\x1f\ufdd0-\ufdef]", "", address).strip()
    if (scheme := SCHEME.match(address)) and scheme[1].lower() not in schemes:
        return ""
    return re.sub(r"[\s()<>\\]", lambda found: quote(found[0]), address)


class MarkdownWriter:
    def __init__(self, conversion: Conversion, address_of: AddressOf, style: MarkdownStyle) -> None:
        self.conversion, self.address_of, self.style = conversion, address_of, style
        self.notes: list[str] = []
        # A page can refer to one note from several places.
        self.note_numbers: dict[int, int] = {}
        self.headings: dict[str, str] = {}

    def write(
        self, blocks: list[Node], labels_for: Callable[[list[str]], list[str]], order: list[str]
    ) -> tuple[str, list[tuple[str, str]]]:
        """Also gives each footnote's label and text, in the order of the references.

        The notes whose labels are in `order` are written in that order, even if their references have moved.
        """
        used = Counter[str]()
        for heading in nodes_in(blocks, "Header"):
            self.headings["#" + heading["c"][1][0]] = "#" + heading_anchor(plain_text(heading["c"][2]), used)
        chunks = self._chunks(blocks)
        labels = labels_for(self.notes)
        definitions: dict[str, str] = {}
        for label, note in zip(labels, self.notes, strict=True):
            definitions.setdefault(label, _indented(f"[^{label}]: ", note, "    "))
        known, others = (each for each in order if each in definitions), definitions.keys() - order
        text = "\n\n".join(
            [*chunks, *(definitions[each if each in others else next(known)] for each in definitions)]
        )
        text = re.sub(
            f"{NOTE}([0-9]{{1,9}})", lambda found: "".join(labels[int(found[1]) : int(found[1]) + 1]), text
        )
        return text and f"{text}\n", list(zip(labels, self.notes, strict=True))

    def _flattened(self, blocks: Iterable[Node]) -> Iterator[Node]:
        for block in blocks:
            kind, content = block["t"], block.get("c", [])
            if (embedded := embedded_blocks(block, self.conversion)) is not None:
                yield from self._flattened(embedded)
            elif kind == "Div":
                yield from self._flattened(content[1])
            elif kind == "Figure":
                caption = plain_text(content[1][1])
                described = [plain_text(each["c"][1]) for each in nodes_in(content[2], "Image")]
                yield from self._flattened(content[2] + ([] if caption in described else content[1][1]))
            elif kind == "DefinitionList":
                for term, meanings in content:
                    yield node("Para", [node("Strong", term)])
                    yield from self._flattened(block for meaning in meanings for block in meaning)
            elif kind == "OrderedList" and content[0][1]["t"] in NUMBER_STYLES:
                yield from self._with_labels(content[1], *content[0])
            elif kind == "LineBlock":
                yield node("Para", [each for line in content for each in [*line, node("LineBreak")]])
            elif kind != "RawBlock":
                yield block

    def _with_labels(
        self, items: list[list[Node]], start: int, style: Node, delimiter: Node
    ) -> Iterator[Node]:
        """Markdown counts only in digits, so each item's label becomes text."""
        for number, item in enumerate(items, start):
            label = DELIMITERS.get(delimiter["t"], "{}. ").format(numeral(number, NUMBER_STYLES[style["t"]]))
            blocks = list(self._flattened(item))
            words = blocks.pop(0)["c"] if blocks and blocks[0]["t"] in ("Para", "Plain") else []
            yield from (node("Para", [node("Str", label), *words]), *blocks)

    def _chunks(self, blocks: Iterable[Node]) -> list[str]:
        """The Markdown of each block that is not empty."""
        chunks: list[str] = []
        anchors, last_marker = "", ""
        for block in nested(self._flattened(blocks)):
            marker = self._marker_after(last_marker, block)
            chunk = self._list(block, marker) if marker else self._block(block)
            if BLANK.fullmatch(chunk):
                anchors += "".join(chunk.split())
            else:
                chunks.append(anchors + chunk)
                anchors, last_marker = "", marker
        if anchors:
            chunks[-1:] = ["".join(chunks[-1:]) + anchors]
        return chunks

    def _marker_after(self, last: str, block: Node) -> str:
        """Two lists in a row are one, unless their markers differ."""
        if block["t"] == "OrderedList":
            return ")" if last == "." else "."
        return self.style.bullet if block["t"] == "BulletList" else ""

    def _block(self, block: Node) -> str:
        kind, content = block["t"], block.get("c", [])
        if kind in ("Para", "Plain"):
            return self._paragraph(content)
        if kind == "Header":
            text = self._line(content[2], without=STRONG)
            opening = "" if BLANK.fullmatch(text) else "#" * min(content[0], 6) + " "
            return opening + re.sub(r" (#+)$", r" \\\1", text)
        if kind == "CodeBlock":
            return "\n\n".join(filter(None, self._fences(content[0][1], content[1])))
        if kind == "BlockQuote":
            text = "\n\n".join(self._chunks(content))
            return text if BLANK.fullmatch(text) else _indented("> ", text, "> ")
        if kind == "Table":
            return "\n\n".join([*self._chunks(content[1][1]), *self._table(content)])
        return "---" if kind == "HorizontalRule" else ""

    def _fences(self, classes: list[str], text: str) -> Iterator[str]:
        """pandoc joins a Word file's paragraphs of code. A `Fence` among them begins a block, and has its language."""
        blocks = [(classes, list[str]())]
        for index, part in enumerate(PLACEHOLDER.split(text)):
            if index % 2:
                blocks += [([each["c"]], []) for each in nodes_in(self.conversion.nodes_of(part), "Fence")]
            else:
                blocks[-1][1].append(part)
        for names, parts in blocks:
            code = "".join(parts).replace("\xa0", " ").strip("\n")
            language = next((name for name in names if re.fullmatch(r"[\w+#-]+", name)), "")
            yield code if BLANK.fullmatch(code) else fenced(code, language)

    def _list(self, block: Node, marker: str) -> str:
        is_ordered = block["t"] == "OrderedList"
        numbers = count(min(max(block["c"][0][0], 0), 99_999_999) if is_ordered else 0)
        items, anchors, is_loose = [], "", False
        for number, blocks in zip(numbers, items_of(block), strict=False):
            text, *others = self._chunks(blocks) or [""]
            for chunk in others:
                # Only these lists may follow a line of text without an empty line.
                is_sublist = re.match(r"(?:[-*+]|1[.)]) ", ANCHOR.sub("", chunk[:200]))
                text += ("\n" if is_sublist else "\n\n") + chunk
                is_loose = is_loose or not is_sublist
            if BLANK.fullmatch(text):
                anchors += text
                continue
            text = TASK.sub(lambda found: "[ ] " if found[1] == "☐" else "[x] ", text)
            opening = f"{number}{marker} " if is_ordered else f"{marker} "
            items.append(anchors + _indented(opening, text, " " * max(len(opening), self.style.indent)))
            anchors = ""
        return ("\n\n" if is_loose else "\n").join(items) + anchors

    def _table(self, table: list[Any]) -> list[str]:
        grid, is_merged = grid_of(table)
        cells = [cell for row in grid for cell in row if cell]
        # Such a table only lays out the page.
        if len(cells) < 2 or any(next(nodes_in(cell[4], "Table"), None) for cell in cells):
            return [chunk for cell in cells for chunk in self._chunks(cell[4])]
        if is_merged:
            self.conversion.warn(_("Merged table cells were split. Their text is in the first of them."))
        width = max(map(len, grid))
        alignments = [column[0]["t"] for column in table[2]] + [""] * width
        if len(grid) > 1:
            for column, cell in enumerate(grid[-1]):
                alignments[column] = cell[1]["t"] if cell and cell[1]["t"] in RULERS else alignments[column]
        rows = [
            [self._cell(cell[4], "" if number else STRONG) if cell else "" for cell in row]
            for number, row in enumerate(grid)
        ]
        # Only the header must be full: the cells that it lacks are dropped from every row.
        rows[0] += [""] * (width - len(rows[0]))
        rows.insert(1, [RULERS.get(alignment, "---") for alignment in alignments[:width]])
        return ["\n".join(f"| {' | '.join(row)} |" for row in rows if row)]

    def _cell(self, blocks: list[Node], without: str) -> str:
        text = "<br>".join(line for line in self._cell_lines(blocks, without) if line)
        return text.replace("|", r"\|")

    def _cell_lines(self, blocks: list[Node], without: str) -> Iterator[str]:
        for block in nested(self._flattened(blocks)):
            kind, content = block["t"], block.get("c", [])
            if kind in ("Para", "Plain", "Header"):
                yield from self._lines(content[2] if kind == "Header" else content, without, one_line=True)
            elif kind == "CodeBlock":
                for line in content[1].split("\n"):
                    yield self._line([node("Code", [content[0], line])])
            elif kind == "BlockQuote":
                yield from self._cell_lines(content, without)
            elif kind == "BulletList":
                yield from ("• " + "<br>".join(self._cell_lines(item, without)) for item in content)
            elif kind == "OrderedList":
                for number, item in enumerate(content[1], content[0][0]):
                    yield f"{number}. " + "<br>".join(self._cell_lines(item, without))

    def _paragraph(self, inlines: list[Node]) -> str:
        lines = "\n".join(map(escape_opening, self._lines(inlines))).strip("\n")
        if TYPED_SCENE_BREAK.fullmatch(lines):
            return lines.replace("\\", "")
        parts = [part.replace("\n", self.style.line_break) for part in re.split("\n{2,}", lines)]
        return re.sub(" *\r *", "\n", "\n\n".join(parts))

    def _line(self, inlines: list[Node], without: str = "") -> str:
        return " ".join(filter(None, self._lines(inlines, without, one_line=True)))

    def _lines(self, inlines: list[Node], without: str = "", *, one_line: bool = False) -> list[str]:
        pieces: list[Piece] = []
        self._gather(inlines, NO_MARKS, pieces)
        if without:
            pieces = [piece._replace(marks=piece.marks - {without}) for piece in pieces]
        text, is_whole = write_inlines(pieces, self.style)
        if not is_whole:
            self.conversion.warn(_("Some bold or italics inside a word could not be kept."))
        lines = (text.replace("\r", " ") if one_line else text).split("\n")
        return [line.strip(" \xa0") if line.strip() else "" for line in lines]

    def _gather(self, inlines: list[Node], marks: Marks, pieces: list[Piece]) -> None:
        words: list[str] = []
        for index, inline in enumerate(inlines):
            kind = inline["t"]
            if kind == "Str":
                words.append(inline["c"])
            elif kind == "SoftBreak" and _is_within_cjk(inlines, index):
                continue
            elif kind in SPACES:
                words.append(SPACES[kind])
            else:
                self._add_text("".join(words), marks, pieces)
                words = []
                self._add_node(kind, inline.get("c", []), marks, pieces)
        self._add_text("".join(words), marks, pieces)

    def _add_text(self, text: str, marks: Marks, pieces: list[Piece]) -> None:
        for index, part in enumerate(PLACEHOLDER.split(text)):
            if index % 2:
                self._gather(self.conversion.nodes_of(part), marks - {CODE}, pieces)
            elif part:
                part = re.sub(f"[\t\r\v\f\u2028\u2029{NOTE}]", " ", self.conversion.count_text(part))
                pieces.append(Piece("text", part, marks))

    def _add_node(self, kind: str, content: Any, marks: Marks, pieces: list[Piece]) -> None:
        if kind in MARKS:
            self._gather(content, marks | {MARKS[kind]}, pieces)
        elif kind in ("Underline", "SmallCaps"):
            if kind == "Underline" and not is_linked(marks) and not any(nodes_in(content, "Link")):
                self.conversion.lost_formatting()
            self._gather(content, marks, pieces)
        elif kind in SCRIPTS:
            self._add_script(kind, content, marks, pieces)
        elif kind == "Span":
            self._gather(content[1], marks, pieces)
        elif kind == "Quoted":
            opening, closing = "“”" if content[0]["t"] == "DoubleQuote" else "‘’"
            self._gather([node("Str", opening), *content[1], node("Str", closing)], marks, pieces)
        elif kind == "Code":
            self._add_text(content[1], marks | {CODE}, pieces)
        elif kind == "Math":
            pieces += _formula(content[1], marks, is_display=content[0]["t"] == "DisplayMath")
        elif kind == "Link":
            self._gather(content[1], self._linked(marks, content[2][0]), pieces)
        elif kind == "Image":
            pieces.append(self._image(content[2][0], plain_text(content[1]), marks))
        elif kind == "Cite":
            pieces.append(Piece("atom", f"[{'; '.join(map(_cited, content[0]))}]", marks))
        elif kind == "Note":
            number = self.note_numbers.setdefault(id(content), len(self.notes))
            if number == len(self.notes):
                self.notes.append("")
                self.notes[number] = "\n\n".join(self._chunks(content))
            pieces.append(Piece("atom", f"[^{NOTE}{number}]", marks & {STRONG, EMPHASIS, STRUCK}))

    def _add_script(self, kind: str, inlines: list[Node], marks: Marks, pieces: list[Piece]) -> None:
        """Markdown has no raised or lowered text, and 10³ must not become 103."""
        inner: list[Piece] = []
        self._gather(inlines, marks, inner)
        text = "".join(piece.text for piece in inner if piece.kind == "text").strip()
        sign, table = SCRIPTS[kind]
        if text and all(ord(each) in table for each in text) and text not in ("st", "nd", "rd", "th"):
            inner = [
                each._replace(text=each.text.translate(table)) if each.kind == "text" else each
                for each in inner
            ]
        elif not NEEDS_NO_SCRIPT.fullmatch(text):
            inner = [Piece("text", f"{sign}(", marks), *inner, Piece("text", ")", marks)]
        pieces += inner

    def _linked(self, marks: Marks, target: str) -> Marks:
        # Markdown has anchors only at its headings. The reader of Word files puts a # before every address.
        if target.startswith("#") and not SCHEME.match(target, 1):
            address = self.headings.get(target, "")
        else:
            address = safe_address(target.removeprefix("#"), "http", "https", "mailto")
        return marks | {f"]({address})"} if address and not is_linked(marks) else marks

    def _image(self, source: str, description: str, marks: Marks) -> Piece:
        address = self.address_of(source)
        if address is None:
            self.conversion.warn(_("An image could not be imported. A note marks each place."))
            return Piece("text", _("[An image that could not be imported]"), marks)
        if not address:
            return Piece("text", "", marks)
        return Piece("atom", f"![{escape_inline(description, dollars=False)}]({address})", marks)


def _is_within_cjk(inlines: list[Node], index: int) -> bool:
    """There, the end of a line in the source is no space. Beside a mark, it usually stands for one that was typed."""
    before, after = inlines[max(index - 1, 0) : index], inlines[index + 1 : index + 2]
    if any(each["t"] != "Str" for each in before + after):
        return False
    around = plain_text(before)[-1:] + plain_text(after)[:1]
    return len(around) == 2 and all(is_cjk(each) and not "가" <= each <= "힣" for each in around)


def _indented(opening: str, text: str, margin: str) -> str:
    first, *others = text.split("\n")
    return "\n".join([opening + first, *(margin + line if line else margin.rstrip() for line in others)])


def _formula(tex: str, marks: Marks, *, is_display: bool) -> list[Piece]:
    """In a formula of several lines "\\r" is a line end, which unlike a line break gets no spaces."""
    tex = re.sub(r"(?<!\\)%.*|[\ufdd0-\ufdef]", "", tex)
    # Word has no `cases`, only a brace before a matrix. pandoc ends that with a space, which must not be cut in half.
    tex = BRACED_MATRIX.sub(r"\\begin{cases}\1\\end{cases}", re.sub(r"(?m)(?<!\\)\\ +$", "", tex))
    lines = [line.strip() for line in tex.splitlines() if line.strip()]
    if not lines:
        return []
    if not is_display:
        return [Piece("formula", " ".join(lines).removesuffix("\\").strip(), marks)]
    return [Piece("atom", "$$" + "\r".join(lines if len(lines) == 1 else ["", *lines, ""]) + "$$", marks)]


def _cited(citation: Node) -> str:
    prefix, suffix = plain_text(citation["citationPrefix"]), plain_text(citation["citationSuffix"])
    key = ("-@" if citation["citationMode"]["t"] == "SuppressAuthor" else "@") + citation["citationId"]
    return f"{prefix} {key}{', ' * bool(suffix)}{suffix.lstrip(', ')}".strip()
