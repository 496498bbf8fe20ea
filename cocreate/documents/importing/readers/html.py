"""HTML from a file or the clipboard. pandoc reads no style sheets, so it is given the page in plain tags."""

import base64
import re
from collections.abc import Iterator
from contextlib import suppress
from html import escape, unescape
from itertools import accumulate
from urllib.parse import unquote_to_bytes

import lxml.html
import nh3
from django.utils.translation import gettext as _

from cocreate.documents.converters.archives import Element
from cocreate.documents.converters.pandoc_tree import Node, node
from cocreate.documents.files.uploads import too_many_tags
from cocreate.documents.importing.conversion import (
    RESERVED,
    Conversion,
    bracketed_reading,
    image,
    join_words_in_html,
    read_tree,
)
from cocreate.documents.importing.nesting import WIDEST_SPAN
from cocreate.documents.importing.readers.archive import whole_number
from cocreate.documents.importing.readers.html_footnotes import take_notes
from cocreate.documents.importing.readers.html_styles import (
    MARK_OF_TAG,
    SYMBOL_FONT,
    Style,
    classes_in,
    declarations,
    marked,
    marks_of,
    style_of_classes,
)
from cocreate.errors import Unavailable
from cocreate.text.numerals import PLAIN_NUMBER, is_list_label, numeral


def _names(names: str) -> set[str]:
    return set(names.split())


MOST_TAGS = 200_000
DEEPEST = 1000
# Tags that need no end are left out, since they would seem to nest.
NESTING_TAG = re.compile(
    r"<(/?)(?!(?:p|li|t[dhr]|d[dt]|[bh]r|img|col|input|link|meta|option|source|wbr)\b)[a-z][^<>]*+(?<!/)>",
    re.IGNORECASE,
)
# A script or a style sheet, or else something to keep in which "<script>" starts none: a comment, a text box or a tag.
SCRIPT_OR_KEPT = re.compile(
    r"<(?P<tag>script|style)(?P<about>(?=[\s>])[^<>]*+)(?<!/)>(?P<source>.*?)(?:</(?P=tag)\s*>|\Z)"
    r"|(?P<kept><!--.*?(?:-->|\Z)|<(?P<box>textarea|title)[\s>].*?(?:</(?P=box)|\Z)"
    r"""|<[a-z](?:[^>=]++|=\s*+"[^"]*+"|=\s*+'[^']*+'|=){0,1000})""",
    re.IGNORECASE | re.DOTALL,
)
HEADINGS = {"h1", "h2", "h3", "h4", "h5", "h6"}
STRUCTURE = {*HEADINGS, *["p", "blockquote", "table", "caption", "tr", "td", "th", "dl", "dt", "dd"]}
DIVISIONS = _names(
    "div section article main header footer aside nav address figure figcaption details summary center "
    "form fieldset legend"
)
UNSEEN = _names(
    "title style script template noscript xml annotation-xml svg iframe object video audio mjx-math"
)
OBJECT = re.compile(r"<(?:svg|iframe|object|embed|video|audio|canvas)[\s>]", re.IGNORECASE)
LISTS = ("ul", "ol")
LIST_STYLES = {
    **{first: first for first in "1aAiI"},
    **{"decimal": "1", "lower-alpha": "a", "lower-latin": "a", "upper-alpha": "A", "upper-latin": "A"},
    **{"lower-roman": "i", "upper-roman": "I", "simp-chinese-formal": "壹", "cjk-heavenly-stem": "甲"},
    **dict.fromkeys(["cjk-ideographic", "simp-chinese-informal", "trad-chinese-informal"], "一"),
}
OPENING_TAGS = re.compile(r"(?:\s*<(?:p|div|h[1-6])>)*")
# Markdown has no links around blocks.
BLOCK = re.compile("<(?:p|div|h[1-6]|ul|ol|table|pre|blockquote)\\b")
MATH = _names(
    "math semantics annotation mi mn mo ms mtext mspace mrow mfrac msqrt mroot mstyle mpadded mphantom "
    "mfenced menclose msub msup msubsup munder mover munderover mmultiscripts mprescripts none mtable mtr mtd"
)
ATTRIBUTES = _names(
    "style class role hidden id name href src alt start value reversed colspan rowspan align type checked face "
    "aria-controls display encoding mathvariant open close separators linethickness accent notation"
)
WORD_CLASSES = {"MsoTitle": "h1", "MsoQuote": "blockquote", "MsoIntenseQuote": "blockquote"}


def read_html(html: str, conversion: Conversion) -> list[Node]:
    page, classes = _parsed(RESERVED.sub("", html), conversion)
    conversion.require_length(len(" ".join(page.text_content().split())))
    _nest_lists(page)
    _join_readings(page)
    references = take_notes(page)
    notes: dict[Element, Node] = {note: node("Note", []) for note in references.values()}
    plain = _Simplifier(conversion, classes, page)
    plain.notes = {link: conversion.placeholder(notes[note]) for link, note in references.items()}
    body = "".join(plain.inside(page, frozenset()))
    # A reference in a note could lead back to that note.
    plain.notes = {}
    others = [(footnote, "".join(plain.inside(note, frozenset()))) for note, footnote in notes.items()]
    try:
        return read_plain_html(body, others)
    except Unavailable as error:
        if not conversion.is_paste:
            raise
        conversion.warn(_("The paste lost its formatting. %(reason)s") % {"reason": error})
    for footnote, note in others:
        footnote["c"] = _bare_paragraphs(note)
    return _bare_paragraphs(body)


def _bare_paragraphs(html: str) -> list[Node]:
    """Of a plain page, for a machine that has no pandoc."""
    parts = re.split(r"(?i)</?(?:p|div|h[1-6]|li|tr|pre|blockquote|d[td])\b[^>]*>", html)
    texts = (" ".join(re.sub("(?i)</td>", " ", part).split()).replace("<br>", "\n") for part in parts)
    return [node("Para", [node("Str", unescape(re.sub("<[^>]*>", "", text)))]) for text in texts]


def read_plain_html(body: str, notes: list[tuple[Node, str]]) -> list[Node]:
    """Fills each note's node from its HTML."""
    parts = [body, *(html for _footnote, html in notes)]
    page = "".join(f"<div id=part{number}>{part}</div>" for number, part in enumerate(parts))
    blocks: list[Node] = read_tree("html", join_words_in_html(page).encode())["blocks"]
    if len(blocks) != len(parts):
        return blocks
    for (footnote, _html), division in zip(notes, blocks[1:], strict=True):
        footnote["c"] = [division]
    return blocks[:1]


def _parsed(html: str, conversion: Conversion) -> tuple[Element, dict[str, Style]]:
    """The page, and what its style sheets say of each class."""
    if html.count("<") > MOST_TAGS:
        raise too_many_tags(conversion.what, MOST_TAGS)
    classes: dict[str, Style] = {}

    def cut(found: re.Match[str]) -> str:
        if (found["tag"] or "").lower() == "style":
            classes.update(classes_in(found["source"][:MOST_TAGS]))
        elif "math/tex" in (found["about"] or ""):
            kind = "display" if "display" in found["about"] else "inline"
            return f'<span class="math {kind}">{escape(found["source"])}</span>'
        return found["kept"] or ""

    # In a script, "a<b && c>d" would seem to open a tag. It is cut out, so that what is measured is what is parsed.
    html = re.sub("(?<=<)(/?)mml:|(?<=<)(/?)m:(?=m)", r"\1\2", SCRIPT_OR_KEPT.sub(cut, html))
    depths = accumulate(
        NESTING_TAG.findall(html), lambda depth, ends: max(depth - 1, 0) if ends else depth + 1, initial=0
    )
    if max(depths) > DEEPEST:
        raise RecursionError
    if OBJECT.search(html):
        conversion.warn(_("Videos, frames and SVG drawings were left out."), is_minor=True)
    # nh3 reads broken markup as a browser does. lxml alone loses an <article> that follows a clipboard's <meta>.
    cleaned = nh3.clean(
        html,
        tags={*nh3.ALLOWED_TAGS, *DIVISIONS, *MATH, "font", "tfoot", "button", "input", "option"},
        clean_content_tags=UNSEEN,
        attributes={"*": ATTRIBUTES},
        url_schemes={"http", "https", "mailto", "data"},
    )
    parser = lxml.html.HTMLParser(huge_tree=True, encoding="utf-8")
    cleaned = re.sub("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]", " ", RESERVED.sub("", cleaned))
    # Under their own names, lxml would rearrange the tags by rules of its own.
    disguised = re.sub(r"<(/?)(?!(?:br|hr|img|col|input|wbr|area)\b)(?=[a-z])", r"<\1x-", cleaned)
    page = lxml.html.document_fromstring(f"<body><div>{disguised}</div>".encode(), parser).body
    for element in page.iter():
        element.tag = element.tag.removeprefix("x-")
    return page, classes


def _nest_lists(page: Element) -> None:
    """Google Docs puts a sublist beside its item, and LibreOffice in an empty list of its own."""
    for inner in list(page.iter(*LISTS)):
        before = inner.getprevious()
        if before is None or (before.tail or "").strip():
            continue
        if before.tag in LISTS and inner.find("li") is None and not (inner.text or "").strip():
            before.extend(list(inner))
            inner.drop_tree()
        elif before.tag == "li":
            before.append(inner)


def _join_readings(page: Element) -> None:
    """Each character of a word may have a phonetic guide of its own. Their readings follow the last."""
    readings: list[str] = []
    for ruby in list(page.iter("ruby")):
        for reading in ruby.findall(".//rt"):
            readings.append(reading.text_content().strip())
            reading.drop_tree()
        if ruby.tail or (following := ruby.getnext()) is None or following.tag != "ruby":
            ruby.tail, readings = bracketed_reading(" ".join(readings)) + (ruby.tail or ""), []


class _Simplifier:
    def __init__(self, conversion: Conversion, classes: dict[str, Style], page: Element) -> None:
        self.conversion, self.classes = conversion, classes
        self.notes: dict[Element, str] = {}
        self.styles: dict[tuple[str, str], Style] = {}
        self.folded = {name for names in page.xpath("//@aria-controls") for name in names.split()}

    def _style(self, element: Element) -> Style:
        names, source = (
            element.get("class", "") if element.tag in ("span", "ol") else "",
            element.get("style", ""),
        )
        if (names, source) not in self.styles:
            self.styles[names, source] = style_of_classes(names.split(), self.classes) | declarations(source)
        return self.styles[names, source]

    def inside(self, element: Element, marks: frozenset[str]) -> Iterator[str]:
        yield self._text(element.text, marks)
        for child in element:
            yield self._element(child, marks)
            yield self._text(child.tail, marks)

    def _text(self, text: str | None, marks: frozenset[str]) -> str:
        """Each text gets its own marks, since a style can turn off what an outer tag has turned on."""
        text = (text or "").replace("\xa0", " ")
        text = escape(text.translate(SYMBOL_FONT) if "symbol" in marks else text, quote=False)
        if "lines" in marks:
            text = text.replace("\n", "<br>")
        return marked(text, marks)

    def _marks(self, element: Element, style: Style, outer: frozenset[str]) -> frozenset[str]:
        """A style outranks its tag: Google Docs wraps everything in <b style="font-weight:normal">."""
        if element.tag in ("u", "mark") and element.find(".//a") is None:
            self.conversion.lost_formatting()
        style = {"font-family": element.get("face", "").lower()} | style
        return marks_of(style, outer | {MARK_OF_TAG.get(element.tag, "")})

    def _is_folded(self, element: Element) -> bool:
        """Such as the answer to a question, which a button shows."""
        before = element.getprevious()
        follows_button = before is not None and next(before.iter("button"), None) is not None
        return element.get("id") in self.folded or (follows_button and element.tag != "span")

    def _is_unseen(self, element: Element, style: Style, classes: list[str]) -> bool:
        # Pages show a formula as a picture or as styled letters, and hide its source.
        if any(name.startswith(("katex-html", "mwe-math-fallback", "MathJax_")) for name in classes):
            return True
        is_hidden = element.get("hidden") not in (None, "until-found") or style.get("display") == "none"
        if not is_hidden or self._is_folded(element) or element.find("math") is not None:
            return bool(element.tag == "rp")
        if element.text_content().strip():
            self.conversion.lost_hidden_text()
        return True

    def _element(self, element: Element, outer: frozenset[str]) -> str:
        tag, style, classes = element.tag, self._style(element), element.get("class", "").split()
        if self._is_unseen(element, style, classes):
            return ""
        if element in self.notes:
            return self.notes[element]
        if tag == "pre" or (tag == "div" and style.get("white-space") == "pre"):
            return _code_block(element)
        if (whole := self._as_a_whole(element, classes)) is not None:
            return whole
        marks = self._marks(element, style, outer)
        if tag in LISTS:
            return self._list(element, marks)
        opening = self._word_item(element, style) if tag == "p" else ""
        inside = "".join(self.inside(element, marks))
        tag = next((WORD_CLASSES[name] for name in classes if name in WORD_CLASSES), tag)
        address = element.get("href", "#").strip()
        if tag == "a" and not address.startswith("#") and not BLOCK.search(inside):
            return f'<a href="{escape(address)}">{inside}</a>'
        if tag in ("td", "th"):
            alignment = style.get("text-align", element.get("align", ""))
            return f"<td {cell_attributes(element.get('rowspan'), element.get('colspan'), alignment)}>{inside}</td>"
        if tag == "table":
            return _table(element, inside)
        if tag in STRUCTURE:
            return f"{opening}<{tag}>{inside}</{tag}>"
        if tag in DIVISIONS or tag == "li":
            return f"<div>{inside}</div>"
        return {"q": "“{}”", "button": " {} ", "option": " {} "}.get(tag, "{}").format(inside)

    def _as_a_whole(self, element: Element, classes: list[str]) -> str | None:
        """For the elements whose children need no visit."""
        tag = element.tag
        if tag in ("br", "hr"):
            return f"<{tag}>"
        if tag == "math" and len(element):
            return str(lxml.html.tostring(element, encoding="unicode", method="xml", with_tail=False))
        if "math" in classes and {"inline", "display"} & set(classes) and not len(element):
            tex = re.sub(r"^\s*\\[(\[]|\\[)\]]\s*$", "", element.text or "")
            kind = "DisplayMath" if "display" in classes else "InlineMath"
            return self.conversion.placeholder(node("Math", [node(kind), tex]))
        if tag == "input" and element.get("type", "").lower() in ("checkbox", "radio"):
            return "☐ " if element.get("checked") is None else "☒ "
        if tag == "input":
            return escape(element.get("value", "")) if element.get("type", "text").lower() == "text" else ""
        if tag == "img":
            source, description = element.get("src", "").strip(), element.get("alt", "")
            if source.lower().startswith("data:"):
                return self.conversion.picture(_data_in(source), description)
            return self.conversion.placeholder(image(source, description))
        return None

    def _list(self, element: Element, marks: frozenset[str]) -> str:
        """An item that Markdown cannot count gets its label as text."""
        step = 1 if element.get("reversed") is None else -1
        number = whole_number(element.get("start"), 1 if step > 0 else len(element.findall("li")))
        parts, expected = [self._text(element.text, marks), f"<{element.tag} start={max(number, 0)}>"], number
        for item in element:
            number, first = whole_number(item.get("value"), number), self._first_number(item, element)
            if not (inside := self._element(item, marks) + self._text(item.tail, marks)).strip():
                continue
            if element.tag == "ol" and (first != "1" or step < 0):
                label = numeral(number, first) + ("、" if first in "一壹甲" else ". ")
                inside = OPENING_TAGS.sub(rf"\g<0>{label}", inside, count=1)
                parts.append(f"</ol><div>{inside}</div><ol start={max(number + 1, 0)}>")
            else:
                restart = f"</ol><ol start={max(number, 0)}>" * (element.tag == "ol" and number != expected)
                parts.append(f"{restart}<li>{inside}</li>")
            number, expected = number + step, number + 1
        return "".join(parts) + f"</{element.tag}>"

    def _first_number(self, *elements: Element) -> str:
        """How the first of them that says so writes 1."""
        for each in elements:
            style = self._style(each)
            names = f"{style.get('list-style-type', '')} {style.get('list-style', '')} {each.get('type', '')}"
            if known := [LIST_STYLES[name] for name in names.split() if name in LIST_STYLES]:
                return known[0]
        return "1"

    def _word_item(self, paragraph: Element, style: Style) -> str:
        """Word's list is a row of paragraphs, each with its level in a style and its marker as text."""
        if not (level := re.search(r"level(\d)", style.get("mso-list", ""))):
            return ""
        markers = [span for span in paragraph.iter("span") if self._style(span).get("mso-list") == "ignore"]
        marker = "".join(span.text_content() for span in markers).strip()
        for span in markers:
            span.drop_tree()
        if not paragraph.text_content().strip():
            return ""
        number = PLAIN_NUMBER.fullmatch(marker)
        if number or not is_list_label(marker):
            return f"<p>{self.conversion.list_item(int(level[1]), number and int(number[1]))}</p>"
        paragraph.text = f"{marker} {paragraph.text or ''}"
        return f"<p>{self.conversion.list_item(int(level[1]) - 1, None, continues=True)}</p>"


def cell_attributes(rows: str | None, columns: str | None, alignment: str) -> str:
    height, width = (min(max(whole_number(each), 1), WIDEST_SPAN) for each in (rows, columns))
    return f'rowspan={height} colspan={width} align="{escape(alignment)}"'


def _table(table: Element, inside: str) -> str:
    if table.get("role") == "presentation" or table.find(".//table") is not None:
        # A table inside this one has its tags in capitals, and keeps them.
        return re.sub("<(/?)(?:tr|td|caption)\\b", r"<\1div", inside)
    # pandoc drops the cells that those from the rows above have pushed past the longest row.
    spare = sum(
        min(whole_number(cell.get("colspan"), 1), WIDEST_SPAN) for cell in table.iterfind(".//*[@rowspan]")
    )
    inside = inside.replace("</tr>", "<td></td>" * min(spare, WIDEST_SPAN) + "</tr>", 1)
    return re.sub("<(/?)(tr|td|caption)\\b", lambda found: found[0].upper(), f"<table>{inside}</table>")


def _code_block(block: Element) -> str:
    """Code editors copy a block that keeps its spaces, with a <div> for each line."""
    classes = " ".join(each.get("class", "") for each in (block, *block.iter("code")))
    language = re.search(r"(?:language-|lang-|sourceCode (?!sourceCode))([\w+#-]+)", classes)
    for button in list(block.iter("button")):
        button.drop_tree()
    for line_break in block.iter("br"):
        line_break.text = "\n"
    for line in reversed(list(block.iterdescendants("div"))):
        if not line.text_content().endswith("\n"):
            line.tail = "\n" + (line.tail or "")
    return f'<pre class="{language[1] if language else ""}"><code>{escape(block.text_content())}</code></pre>'


def _data_in(address: str) -> bytes:
    header, _comma, data = address.partition(",")
    with suppress(ValueError):
        return (
            base64.b64decode(unquote_to_bytes(data) + b"==") if "base64" in header else unquote_to_bytes(data)
        )
    return b""
