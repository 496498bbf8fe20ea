"""Word's fields, as the text that it shows for them. pandoc drops some, and shows nothing for a form's boxes."""

import re
from dataclasses import dataclass
from itertools import chain

from lxml import etree

from cocreate.documents.converters import word_xml
from cocreate.documents.converters.archives import Element
from cocreate.documents.converters.word_xml import W
from cocreate.documents.importing.conversion import ANCHOR, Conversion, bracketed_reading
from cocreate.documents.importing.readers.archive import replace, whole_number
from cocreate.documents.importing.readers.docx.elements import (
    VAL,
    add,
    is_on,
    run_of,
    text_element,
    text_in,
    value_of,
)

LINK = re.compile(
    r'\s*HYPERLINK\s+(?:\\[hnm]\s+)*"?([^"\s\\][^"]*?)?(?:"|\s|$)(?:.*?\\l\s+"([^"]*)")?', re.IGNORECASE
)
# Word writes a phonetic guide like this when it saves for older versions.
RUBY = re.compile(
    r"\s*EQ\s.*\\o\s*(?:\\a\w\s*)?\(\s*\\s\s*\\(?:up|do)\s*\d+\s*\((.*)\)\s*[,;](.*)\)", re.IGNORECASE
)
SYMBOL = re.compile(r'\s*SYMBOL\s+(\d{1,5})\b(?:.*?\\f\s+"?([^"\\]+))?', re.IGNORECASE)


@dataclass
class _Field:
    start: Element
    instruction: str = ""
    # None until the instruction has ended.
    result: list[Element] | None = None


def flatten_fields(part: Element, conversion: Conversion) -> None:
    for simple in list(part.iter(W + "fldSimple")):
        runs = list(simple.iter(W + "r"))
        if not runs:
            runs.append(add(simple, "r"))
        start = add(runs[0], "fldChar")
        _finish(_Field(start, simple.get(W + "instr", ""), runs), conversion)
        replace(simple, simple)
    open_fields: list[_Field] = []
    for element in list(part.iter(W + "fldChar", W + "instrText", W + "t", W + "drawing")):
        kind = element.get(W + "fldCharType")
        if kind == "begin":
            open_fields.append(_Field(element))
        elif not open_fields:
            continue
        elif kind == "separate":
            open_fields[-1].result = []
        elif kind == "end":
            _finish(open_fields.pop(), conversion)
        elif element.tag == W + "instrText":
            open_fields[-1].instruction += element.text or ""
        elif (result := open_fields[-1].result) is not None:
            result.append(element.getparent())
        # The result of a field inside another's instruction is not shown.
        is_nested = len(open_fields) > 1 and open_fields[-2].result is None
        if is_nested and element.tag == W + "t" and not ANCHOR.match(element.text or ""):
            element.text = ""
    etree.strip_elements(part, W + "fldChar", W + "instrText")


def _finish(field: _Field, conversion: Conversion) -> None:
    runs = list(dict.fromkeys(field.result or []))
    if link := LINK.match(field.instruction[:4000]):
        for run in runs:
            if link[1] and run.getparent().tag != W + "hyperlink":
                run.addprevious(wrapper := word_xml.element("hyperlink"))
                wrapper.set(W + "anchor", conversion.count_text(link[1] + (f"#{link[2]}" if link[2] else "")))
                wrapper.append(run)
    elif not any(text_in(run).strip() for run in runs) and (shown := _computed_result(field)) is not None:
        field.start.addprevious(shown)


def _computed_result(field: _Field) -> Element | None:
    """For the fields that store no result."""
    form, instruction = field.start.find(W + "ffData"), field.instruction[:1000]
    if form is not None and (box := form.find(W + "checkBox")) is not None:
        checked = value_of(box, "checked")
        return text_element("☒" if is_on(value_of(box, "default") if checked is None else checked) else "☐")
    if form is not None and (menu := form.find(W + "ddList")) is not None:
        chosen = max(whole_number(value_of(menu, "result") or value_of(menu, "default")), 0)
        return text_element(
            "".join(each.get(VAL, "") for each in menu.findall(W + "listEntry")[chosen : chosen + 1])
        )
    if ruby := RUBY.match(instruction):
        reading, base = word_xml.element("rt", run_of(ruby[1])), word_xml.element("rubyBase", run_of(ruby[2]))
        return word_xml.element("ruby", reading, base)
    if symbol := SYMBOL.match(instruction):
        font = (symbol[2] or "Symbol").strip()
        return word_xml.element("sym", font=font, char=f"{int(symbol[1]):04X}")
    if found := re.match(r"\s*(?:MACROBUTTON\s+\S+|EQ)\s+(.*)", instruction, re.IGNORECASE):
        return text_element(found[1].strip())
    return None


def flatten_rubies(part: Element) -> None:
    """Word gives each character of a Chinese word a guide of its own. Their readings follow the last."""
    readings: list[str] = []
    for ruby in list(part.iter(W + "ruby")):
        base, reading = ("".join(map(text_in, ruby.iter(W + name))) for name in ("rubyBase", "rt"))
        readings.append(reading)
        if not _is_before_ruby(ruby):
            base, readings = base + bracketed_reading(" ".join(readings)), []
        replace(ruby, [text_element(base) if ruby.getparent().tag == W + "r" else run_of(base)])


def _is_before_ruby(ruby: Element) -> bool:
    run = ruby.getparent() if ruby.getparent().tag == W + "r" else None
    following = chain(ruby.itersiblings(), () if run is None else run.itersiblings())
    shown = (each for sibling in following for each in sibling.iter(W + "ruby", W + "t", W + "br"))
    return next((each.tag for each in shown), None) == W + "ruby"
