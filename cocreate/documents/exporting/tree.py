"""A manuscript as pandoc's syntax tree, from which every format but Markdown is written.

pandoc never reads our Markdown itself. Its dialect is not the page's, and it would take some text for raw code.
"""

import json
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from itertools import groupby
from typing import Any
from urllib.parse import unquote

from django.utils.translation import gettext as _

from cocreate.documents.converters import pandoc
from cocreate.documents.converters.pandoc_tree import Node, attributes, node, nodes_in, rewritten
from cocreate.documents.exporting.blocks import Block, Run, TrackedChange, all_blocks, blocks_of
from cocreate.documents.exporting.formulas import for_pandoc
from cocreate.documents.exporting.manuscript import Manuscript
from cocreate.documents.exporting.pictures import WIDEST, Picture, Pictures, data_address
from cocreate.documents.exporting.tables import layout_of
from cocreate.documents.models import ExportSettings
from cocreate.errors import Refusal

NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")
ALIGNMENTS = {
    "text-align:left": "AlignLeft",
    "text-align:center": "AlignCenter",
    "text-align:right": "AlignRight",
}
# Word has nine levels.
DEEPEST_LIST = 9
# A footnote is written again for each further reference to it.
MOST_REPEATED = 500_000
# In pixels: what a list or a quotation takes of a line, and what the margins of a cell do.
INDENT, QUOTE_INDENT, CELL_PADDING = 48, 72, 16


def clean(text: str) -> str:
    return NOT_XML.sub("", text)


def words(text: str) -> list[Node]:
    """Not split at spaces as pandoc would, which makes the tree many times as large."""
    lines = ([node("LineBreak"), node("Str", line)] for line in clean(text).split("\n"))
    return [each for line in lines for each in line][1:]


def styled(style: str, *blocks: Node) -> Node:
    """Paragraphs with a named style, in Word and OpenDocument."""
    return node("Div", [attributes(custom_style=style), list(blocks)])


def image(picture: Picture, description: str = "", title: str = "", room: float = WIDEST) -> Node:
    inches = min(max(room, CELL_PADDING) / picture.width, 1) / 96
    size = attributes(width=f"{picture.width * inches:.3f}in", height=f"{picture.height * inches:.3f}in")
    return node("Image", [size, words(description) if description else [], [picture.name, clean(title)]])


def opens_chapter(block: Node) -> bool:
    return bool(block["t"] == "Header" and block["c"][0] == 1)


def is_figure(block: Node) -> bool:
    """A paragraph that is only a picture, which an indent would push into the margin."""
    return block["t"] == "Para" and [each["t"] for each in block["c"]] == ["Image"]


@dataclass
class Tree:
    manuscript: Manuscript
    blocks: list[Node]
    pictures: Pictures

    def rewrite(self, visit: Callable[[Node], list[Node] | None]) -> None:
        self.blocks = rewritten(self.blocks, visit)

    def by_chapter(self, opening: Node) -> list[Node]:
        """The blocks, with `opening` before each first-level heading."""
        return [
            each for block in self.blocks for each in ([opening, block] if opens_chapter(block) else [block])
        ]

    def use_placeholders(self) -> None:
        """For a format that holds its pictures. `pictures.put_back` undoes it in the finished file."""
        for each in nodes_in(self.blocks, "Image"):
            picture = self.pictures[each["c"][2][0]]
            each["c"][2][0] = data_address(picture.content_type, picture.placeholder)

    def style_figures_and_tables(self) -> None:
        """For the formats that have named styles. A table that is too wide otherwise gets small type."""
        self.blocks = [styled("Figure", each) if is_figure(each) else each for each in self.blocks]
        for table in nodes_in(self.blocks, "Table"):
            (_, classes, _), _, _, (_, head), [[_, _, _, body]], _ = table["c"]
            if "small" in classes:
                for style, rows in (("Small Table Heading", head), ("Small Table", body)):
                    for cell in (cell for _, cells in rows for cell in cells):
                        cell[4] = [styled(style, node("Para", block["c"])) for block in cell[4]]

    def write(self, *args: str, files: Mapping[str, bytes] | None = None, **metadata: str) -> bytes:
        """Metadata goes as plain strings, in which pandoc looks for no markup. Empty values are left out."""
        meta = {key: node("MetaString", clean(value)) for key, value in metadata.items() if value}
        document = {"pandoc-api-version": [1, 23], "meta": meta, "blocks": self.blocks}
        data = json.dumps(document, ensure_ascii=False, separators=(",", ":")).encode()
        return pandoc.run(["--from=json", "--wrap=none", "--no-highlight", *args], data, files)


def tree_of(manuscript: Manuscript, chapters: Sequence[list[Block]] | None = None) -> Tree:
    """`chapters` are the manuscript's blocks, if marks have been set into them.

    A citation is a `Cite` that holds its own source, and a diagram a `CodeBlock` of the class `mermaid`.
    """
    tree = Tree(manuscript, [], Pictures(manuscript.title))
    chapters = chapters or [blocks_of(chapter.tokens) for chapter in manuscript.chapters]
    builder = TreeBuilder(tree, (each for blocks in chapters for each in all_blocks(blocks)))
    for blocks in chapters:
        tree.blocks += builder.chapter(blocks)
    return tree


def title_page(tree: Tree, settings: ExportSettings) -> list[Node]:
    """After the cover, for the formats that have named styles."""
    lines = {
        "Cover": [image(tree.pictures.of(settings.cover))] if settings.cover else [],
        "Title": words(tree.manuscript.title),
        "Author": words(settings.author) if settings.author else [],
    }
    return [styled(style, node("Para", line)) for style, line in lines.items() if line]


class TreeBuilder:
    def __init__(self, tree: Tree, blocks: Iterable[Block]) -> None:
        self.tree = tree
        self.anchors = {block.token.attrs.get("id") for block in blocks}
        self.footnotes: dict[str, Block] = {}
        self.uses = Counter[Block]()
        self.in_footnote = False
        self.repeated = self.depth = 0
        self.room = WIDEST
        self.written_notes = set[tuple[str, int]]()

    def chapter(self, blocks: list[Block]) -> list[Node]:
        """Each document has its own labels for footnotes."""
        everything = list(all_blocks(blocks))
        definitions = [each for each in everything if each.kind == "footnote_reference"]
        inside = set(all_blocks(definitions))
        runs = (run for each in everything if each not in inside for run in each.runs)
        used = {run.text for run in runs if run.kind == "footnote_ref"}
        self.footnotes = {_label(each): each for each in reversed(definitions) if _label(each) in used}
        return self.blocks(blocks)

    def blocks(self, blocks: list[Block]) -> list[Node]:
        return [each for block in blocks for each in self.block(block)]

    def within(self, room: float, blocks: list[Block]) -> list[Node]:
        """Where a line is only so wide. Word lets a wider picture run off the page."""
        outer, self.room = self.room, room
        nodes = self.blocks(blocks)
        self.room = outer
        return nodes

    def block(self, block: Block) -> list[Node]:
        token = block.token
        match block.kind:
            case "paragraph" | "td":
                return [node("Plain" if token.hidden or block.kind == "td" else "Para", self.line(block))]
            case "heading":
                anchor = attributes(identifier=str(token.attrs.get("id", "")))
                return [node("Header", [int(token.tag[1]), anchor, self.line(block)])]
            case "blockquote" if self.room > 2 * QUOTE_INDENT:
                return [node("BlockQuote", self.within(self.room - QUOTE_INDENT, block.children))]
            case "bullet_list" | "ordered_list":
                return self.listing(block)
            case "code" if block.change or any(run.change or run.note for run in block.runs):
                return [styled("Source Code", node("Para", self.line(block)))]
            case "code":
                language = re.findall(r"^\w[\w+#-]*", token.info.strip().lower(), re.ASCII)
                code = clean("".join(run.text for run in block.runs))
                return [node("CodeBlock", [attributes(*language), code])]
            case "table":
                return [self.table(block)]
            case "hr" if block.change:
                return [styled("Scene Break", node("Para", self.line(block)))]
            case "hr":
                return [node("HorizontalRule")]
            case "footnote_reference" if self.footnotes.get(_label(block)) is block:
                return []
            case "footnote_reference":
                return _labelled(f"{_label(block)}: ", self.blocks(block.children), block.change)
        return self.blocks(block.children)

    def listing(self, block: Block) -> list[Node]:
        self.depth += 1
        contents = (self.within(self.room - INDENT, item.children) for item in block.children)
        items = [content or [node("Plain", [node("Str", "")])] for content in contents]
        self.depth -= 1
        if self.depth >= DEEPEST_LIST:
            return [
                node("Para", each["c"]) if each["t"] == "Plain" else each for item in items for each in item
            ]
        if block.kind == "bullet_list":
            return [node("BulletList", items)]
        start = int(block.token.attrs.get("start", 1))
        return [node("OrderedList", [[start, node("Decimal"), node("Period")], items])]

    def table(self, block: Block) -> Node:
        def row(source: Block) -> list[Any]:
            cells = zip(layout.shares, source.children, strict=True)
            contents = [self.within(self.room * share - CELL_PADDING, [cell]) for share, cell in cells]
            if source.change:
                contents[0][0]["c"].append(_tracked(source.change, [], "row-"))
            return [attributes(), [[attributes(), node("AlignDefault"), 1, 1, each] for each in contents]]

        columns = list(zip(*(each.children for each in block.children), strict=True))
        layout = layout_of(columns)
        specs = [
            [
                node(ALIGNMENTS.get(str(column[0].token.attrs.get("style")), "AlignDefault")),
                node("ColWidth", share),
            ]
            for column, share in zip(columns, layout.shares, strict=True)
        ]
        head, *body = map(row, block.children)
        parts = [[attributes(), [head]], [[attributes(), 0, [], body]], [attributes(), []]]
        about = attributes(*["small"] * layout.is_small, longest_word=str(layout.longest_word))
        return node("Table", [about, [None, []], specs, *parts])

    def line(self, block: Block) -> list[Node]:
        nodes = self.inlines(block.runs)
        return [*nodes, _tracked(block.change, [], "paragraph-")] if block.change else nodes

    def inlines(self, runs: list[Run], depth: int = 0) -> list[Node]:
        nodes = []
        for styles, group in groupby(runs, lambda run: run.styles[depth : depth + 1]):
            if not styles:
                # Innermost, because Word allows a change inside a link but no link inside a change.
                for change, same in groupby(group, lambda run: run.change):
                    content = [each for run in same for each in self.inline(run)]
                    nodes += [_tracked(change, content)] if change else content
                continue
            (name, address, title), content = styles[0], self.inlines(list(group), depth + 1)
            if name != "Link":
                nodes.append(node(name, content))
            elif not address.startswith("#") or (address := unquote(address))[1:] in self.anchors:
                nodes.append(node("Link", [attributes(), content, [address, clean(title)]]))
            else:
                nodes += content
        return nodes

    def inline(self, run: Run) -> Iterator[Node]:
        token = run.token
        match run.kind:
            case "code_inline":
                for each in words(run.text):
                    yield node("Code", [attributes(), each["c"]]) if each["t"] == "Str" else each
            case "math_inline":
                yield node("Math", [node("InlineMath"), for_pandoc(clean(run.text))])
            case "math_inline_double":
                yield node("Math", [node("DisplayMath"), for_pandoc(clean(run.text))])
            case "image" if token:
                picture = self.tree.pictures.of(token.meta["image"])
                yield image(picture, run.text, str(token.attrs.get("title", "")), self.room)
            case "citation" if token:
                yield node("Cite", [[_citation(*work) for work in token.meta["works"]], words(run.text)])
            case "footnote_ref" if run.text in self.footnotes and not self.in_footnote:
                yield self.footnote(self.footnotes[run.text])
            case "comment-start" | "comment-end" if note := run.note:
                if (run.kind, note.number) not in self.written_notes:
                    self.written_notes.add((run.kind, note.number))
                    about = attributes(run.kind, id=str(note.number), **_signed(note.author, note.date))
                    yield node("Span", [about, words(note.text) if run.kind == "comment-start" else []])
            case _:
                yield from words(run.text)

    def footnote(self, definition: Block) -> Node:
        if self.uses[definition]:
            self.repeated += sum(len(each.source) + 10 for each in all_blocks([definition]))
            if self.repeated > MOST_REPEATED:
                message = _("“%(name)s” refers to the same footnotes too many times to be exported.")
                raise Refusal(message % {"name": self.tree.manuscript.title})
        self.uses[definition] += 1
        depth, self.depth, self.in_footnote = self.depth, 0, True
        content = self.within(WIDEST - INDENT, definition.children)
        self.depth, self.in_footnote = depth, False
        return node("Note", content)


def _label(definition: Block) -> str:
    return f"[^{definition.token.meta['label']}]"


def _labelled(label: str, blocks: list[Node], change: TrackedChange | None) -> list[Node]:
    """A footnote that nothing refers to stays where it was written."""
    opening = [_tracked(change, words(label))] if change else words(label)
    if blocks and blocks[0]["t"] == "Para":
        return [node("Para", opening + blocks[0]["c"]), *blocks[1:]]
    return [node("Para", opening), *blocks]


def _signed(author: str, date: datetime) -> dict[str, str]:
    return {"author": clean(author), "date": f"{date.astimezone(UTC):%Y-%m-%dT%H:%M:%SZ}"}


def _tracked(change: TrackedChange, content: list[Node], of: str = "") -> Node:
    return node("Span", [attributes(of + change.kind, **_signed(change.author, change.date)), content])


def _citation(key: str, prefix: str, suffix: str, suppress_author: bool) -> dict[str, Any]:
    def split(text: str) -> list[Node]:
        """citeproc finds a page number only among separate words."""
        parts = re.findall(r"\s+|\S+", clean(text))
        return [node("Space") if each.isspace() else node("Str", each) for each in parts]

    return {
        "citationId": key,
        "citationPrefix": split(prefix),
        "citationSuffix": split(suffix),
        "citationMode": node("SuppressAuthor" if suppress_author else "NormalCitation"),
        "citationNoteNum": 0,
        "citationHash": 0,
    }
