"""An OpenDocument text as pandoc's tree, by way of HTML.

pandoc's own reader loses code, rules, nested lists, descriptions of images, comments and tracked changes.
"""

from collections.abc import Iterator
from html import escape

from lxml import etree

from cocreate.documents.converters.archives import Damaged, Element
from cocreate.documents.converters.pandoc_tree import Node, node
from cocreate.documents.importing.conversion import Conversion, Trees, bracketed_reading, image
from cocreate.documents.importing.readers.archive import Archive, resolve_path, whole_number
from cocreate.documents.importing.readers.docx.styles import CODE, QUOTE_DEPTHS
from cocreate.documents.importing.readers.html import cell_attributes, read_plain_html
from cocreate.documents.importing.readers.html_styles import SYMBOL_FONT, marked, marks_of
from cocreate.documents.importing.readers.odt_file import Item, OdtFile, attributes_of, label_of, tag_of
from cocreate.text.numerals import PLAIN_NUMBER

Marks = frozenset[str]
UNREAD = {"tracked-changes", "note-citation", "number", "forms", "covered-table-cell", "title", "desc"}
SHAPES = {"frame", "rect", "line", "custom-shape", "g", "ellipse", "polygon", "path", "connector"}
MARK_OF_STYLE = {"i": "em", "b": "strong", "code": "code"}


def read_odt(archive: Archive, conversion: Conversion) -> Trees:
    content, shared, about = (archive.xml(f"{name}.xml") for name in ("content", "styles", "meta"))
    body = None if content is None else content.find("{*}body/{*}text")
    if body is None:
        raise Damaged
    conversion.require_length(sum(map(len, body.itertext())))
    if about is not None:
        conversion.properties = {
            attributes_of(each).get("name", ""): each.text or "" for each in about.iter("{*}user-defined")
        }
        conversion.saved_by = about.findtext(".//{*}creator") or ""
    for margin in [] if shared is None else shared.iter("{*}header", "{*}footer"):
        if any(map(str.isalpha, "".join(margin.itertext()))):
            conversion.lost_headers()
    file = OdtFile(archive, conversion, body, [root for root in (shared, content) if root is not None])
    rejected = (
        _HtmlWriter(file, accept=False).blocks(body) if file.changes and conversion.with_markup else None
    )
    return Trees(_HtmlWriter(file, accept=True).blocks(body), rejected)


class _HtmlWriter:
    """Writes the text as a stream, so that paragraphs join when a change has removed what parted them."""

    def __init__(self, file: OdtFile, *, accept: bool) -> None:
        self.file, self.conversion, self.accept = file, file.conversion, accept
        self.output: list[str] = []
        self.notes: list[tuple[Node, str]] = []
        # A paragraph is opened only when it gets content, and anchors wait for that.
        self.waiting: tuple[Element, Item | None] | None = None
        self.anchors = self.closing = ""
        self.removed: set[str] = set()
        self.restored: set[str] = set()
        self.joins = False
        self.counts: dict[object, dict[int, int]] = {}
        self.afterwards: list[Element] = []

    def blocks(self, body: Element) -> list[Node]:
        return read_plain_html(self._html_of(body), self.notes)

    def _html_of(self, container: Element) -> str:
        outer = self.output, self.waiting, self.closing, self.afterwards
        self.output, self.waiting, self.closing, self.afterwards = [], None, "", []
        self._children(container, frozenset(), None)
        html = "".join([*self.output, self.anchors, self.closing])
        self.output, self.waiting, self.closing, self.afterwards = outer
        self.anchors = ""
        return html

    def _close(self, html: str = "") -> None:
        self.output.append(self.closing + html)
        self.waiting, self.closing = None, ""

    def _write(self, html: str) -> None:
        if self.removed or not (html.strip() if self.waiting or not self.closing else html):
            return
        if self.waiting:
            self._open(*self.waiting)
        self.output.append(self.anchors + self.conversion.count_text(html))
        self.anchors = ""

    def _anchor(self, key: object, end: int) -> None:
        anchor = self.file.anchors.get(key, ("", ""))[end]
        if self.waiting or not self.closing:
            self.anchors += anchor
        else:
            self.output.append(anchor)

    def _style_of(self, element: Element, family: str = "paragraph") -> dict[str, str]:
        return self.file.style(family, attributes_of(element).get("style-name"))

    def _open(self, paragraph: Element, item: Item | None) -> None:
        role, about = self._style_of(paragraph).get("role", ""), attributes_of(paragraph)
        is_heading = tag_of(paragraph) == "h"
        level = whole_number(about.get("outline-level"), 1) if is_heading else whole_number(role[7:])
        if is_heading and not item and about.get("is-list-header") != "true":
            outline = self.file.styles.get(("outline-style", ""))
            item = Item(self.counts.setdefault("outline", {}), outline, level, is_first=True)
        label = label_of(item) if item and item.is_first else ""
        if role == CODE and "pre" in self.closing and not label:
            self.output.append("\n")
            self.waiting = None
            return
        self._close()
        markers = [self.conversion.in_quote(QUOTE_DEPTHS[role])] if role in QUOTE_DEPTHS and not level else []
        if item and not level:
            number = PLAIN_NUMBER.fullmatch(label or "")
            if label is None or number:
                markers.append(self.conversion.list_item(item.level, number and int(number[1])))
                label = ""
            else:
                markers.insert(0, self.conversion.list_item(item.level - bool(label), None, continues=True))
        # pandoc takes a <pre> without <code> for prose.
        tags = [f"h{min(max(level, 1), 6)}"] if level else ["pre", "code"] if role == CODE else ["p"]
        self.output += [*(f"<p>{marker}</p>" for marker in markers), *(f"<{tag}>" for tag in tags)]
        self.output.append(f"{escape(label)} " if label else "")
        self.closing = "".join(f"</{tag}>" for tag in reversed(tags))

    def _text(self, text: str | None, marks: Marks) -> None:
        if text and "hidden" in marks:
            self.conversion.lost_hidden_text()
        elif text:
            html = escape(text.translate(SYMBOL_FONT) if "symbol" in marks else text, quote=False)
            self._write(html if "verbatim" in marks else _linked(marked(html, marks), marks))

    def _children(self, element: Element, marks: Marks, item: Item | None) -> None:
        self._text(element.text, marks)
        for child in element:
            self._element(child, marks, item)
            self._text(None if tag_of(child) in ("p", "h") else child.tail, marks)
            if item and tag_of(child) in ("p", "h"):
                item = item._replace(is_first=False)

    def _element(self, element: Element, marks: Marks, item: Item | None) -> None:
        name, about = tag_of(element), attributes_of(element)
        if name in ("p", "h"):
            self._paragraph(element, item)
        elif name == "list":
            self._list(element, item)
        elif name in ("table", "table-row", "table-cell"):
            self._table_part(element)
        elif name in ("change", "change-start", "change-end"):
            self._change(name, about.get("change-id", ""))
        elif name == "annotation":
            self._anchor(element, 0)
        elif name == "annotation-end":
            self._anchor(("comment", about.get("name")), 1)
        elif name == "span":
            self._children(element, self._marks(self._style_of(element, "text"), marks), None)
        elif name == "a":
            self._children(element, marks | {"href " + about.get("href", "")}, None)
        elif name in ("s", "tab"):
            spaces = "\t" if name == "tab" else " " * min(whole_number(about.get("c"), 1), 200)
            self._write(spaces.replace(" ", "&#32;") if "verbatim" in marks else " ")
        elif name == "line-break":
            self._write("\n" if "verbatim" in marks else "<br>")
        elif name == "ruby-text":
            self._text(bracketed_reading("".join(element.itertext())), marks)
        elif name == "note-body" and not self.removed:
            self._write(self.conversion.placeholder(note := node("Note", [])))
            self.notes.append((note, self._html_of(element)))
        elif name in SHAPES and not self.removed:
            self._shape(element, marks)
        elif name not in UNREAD and not name.endswith("-source"):
            self._children(element, marks, item)

    def _marks(self, style: dict[str, str], outer: Marks) -> Marks:
        position = style.get("text-position", "0").replace("super", "1").replace("sub", "-1")
        found = {
            MARK_OF_STYLE.get(style.get("role", ""), ""): True,
            "verbatim": style.get("role") == CODE,
            "hidden": style.get("display") == "none",
            "del": style.get("text-line-through-style", "none") != "none",
            "sup": whole_number(position) > 0,
            "sub": whole_number(position) < 0,
        }
        is_link = any(mark.startswith("href") for mark in outer)
        if style.get("text-underline-style", "none") != "none" and not is_link:
            self.conversion.lost_formatting()
        css = {
            name: style.get(name) or style.get(f"{name}-asian", "inherit")
            for name in ("font-weight", "font-style")
        }
        css["font-family"] = style.get("font-name", "").lower().rstrip("0123456789")
        return marks_of(css, outer | {mark for mark, is_set in found.items() if is_set})

    def _paragraph(self, paragraph: Element, item: Item | None) -> None:
        style = self._style_of(paragraph)
        is_separate = not (self.removed or self.joins)
        if self.waiting and is_separate and "pre" in self.closing and style.get("role") == CODE:
            self.output.append("\n")
        if self.waiting or is_separate:
            self.waiting = paragraph, item
        self.joins = False
        is_bare = not len(paragraph) and not (paragraph.text or "").strip()
        is_underlined = style.get("border-bottom", "none") != "none" == style.get("border-top", "none")
        if (style.get("role") == "rule" or (is_bare and is_underlined)) and not self.removed:
            self._close("<hr>")
            self.waiting = paragraph, item
        self._children(paragraph, self._marks(style, frozenset()), None)
        boxes, self.afterwards = self.afterwards, []
        for box in boxes:
            self._element(box, frozenset(), None)

    def _list(self, element: Element, outer: Item | None) -> None:
        about = attributes_of(element)
        style = self.file.styles.get(("list-style", about.get("style-name")), outer.style if outer else None)
        earlier = about.get("continue-list") or (style if about.get("continue-numbering") == "true" else None)
        counts = outer.counts if outer else self.counts.get(earlier, {})
        self.counts[about.get("id", "")] = self.counts[style if style is not None else ""] = counts
        for child in element:
            item = Item(counts, style, outer.level + 1 if outer else 1, tag_of(child) == "list-item")
            self._children(child, frozenset(), item._replace(start=attributes_of(child).get("start-value")))

    def _table_part(self, element: Element) -> None:
        about, tag = attributes_of(element), {"table": "table", "table-row": "tr"}.get(tag_of(element), "td")
        rows, columns = about.get("number-rows-spanned"), about.get("number-columns-spanned")
        alignment = self._style_of(element.find("{*}p")).get("text-align", "").replace("end", "right")
        self._close(f"<{tag} {cell_attributes(rows, columns, alignment)}>")
        self._children(element, frozenset(), None)
        self._close(f"</{tag}>")

    def _change(self, mark: str, key: str) -> None:
        change = self.file.changes.get(key)
        kind = "" if change is None else tag_of(change)
        if mark != "change-end":
            self._anchor(key, 0)
        if mark == "change-start" and kind == ("deletion" if self.accept else "insertion"):
            self.removed.add(key)
        elif mark == "change-end":
            self.removed.discard(key)
        elif mark == "change" and change is not None and not self.accept and key not in self.restored:
            # The deleted text is kept elsewhere. Its first paragraph goes on from this one.
            self.restored.add(key)
            host, blocks = self.waiting, [each for each in change if tag_of(each) != "change-info"]
            self.joins = True
            for block in blocks:
                self._element(block, frozenset(), None)
                if host and len(blocks) == 1:
                    self.waiting = self.waiting and host
            self.joins = False
        if mark != "change-start":
            self._anchor(key, 1)

    def _shape(self, shape: Element, marks: Marks) -> None:
        if formulas := list(self._formulas(shape)):
            self._write("".join(formulas))
        elif (picture := shape.find("{*}image")) is not None and shape.find("{*}object") is None:
            address = attributes_of(picture).get("href", "")
            description = shape.findtext("{*}desc") or shape.findtext("{*}title") or ""
            if address.startswith(("http:", "https:")):
                placeholder = self.conversion.placeholder(image(address, description))
            else:
                data = self.file.archive.get(resolve_path("", address)) or b""
                placeholder = self.conversion.picture(data, description)
            self._write(_linked(placeholder, marks))
        elif shape.find("{*}text-box") is not None or any(
            "".join(each.itertext()).strip() for each in shape.iter("{*}p")
        ):
            self.afterwards += list(shape)
        elif tag_of(shape) == "line" or attributes_of(shape).get("rel-width") == "100%":
            self._close("<hr>")
        else:
            self._text(self.conversion.lost_object(), marks)

    def _formulas(self, frame: Element) -> Iterator[str]:
        for embedded in frame.iterfind("{*}object"):
            address = attributes_of(embedded).get("href", "").rstrip("/")
            path = resolve_path("", f"{address}/content.xml")
            math = self.file.archive.xml(path) if address else embedded.find("{*}math")
            if math is not None and tag_of(math) == "math":
                for element in math.iter():
                    element.tag = tag_of(element)
                etree.strip_elements(math, "annotation")
                etree.cleanup_namespaces(math)
                line = frame.getparent()
                is_alone = len(line) == 1 and not "".join(line.xpath("text()")).strip()
                is_block = is_alone and tag_of(line.getparent()) != "table-cell"
                math.set("display", "block" if is_block else "inline")
                yield self.conversion.count_text(etree.tostring(math, encoding="unicode", with_tail=False))


def _linked(html: str, marks: Marks) -> str:
    address = next((mark.removeprefix("href ") for mark in marks if mark.startswith("href ")), "")
    return f'<a href="{escape(address)}">{html}</a>' if address else html
