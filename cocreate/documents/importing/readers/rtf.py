"""An RTF file as pandoc's tree. pandoc knows no code page for Chinese, so it gets the file with its text decoded."""

import codecs
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace

from django.utils.translation import gettext as _

from cocreate.documents.converters.pandoc_tree import Node, attributes, node, nodes_in
from cocreate.documents.files.uploads import too_many_tags
from cocreate.documents.importing.conversion import (
    RESERVED,
    Conversion,
    bracketed_reading,
    join_surrogates,
    read_tree,
)
from cocreate.documents.importing.readers.archive import MOST_TAGS
from cocreate.documents.importing.readers.docx.fields import RUBY
from cocreate.documents.importing.readers.docx.styles import CODE, PARAGRAPH_STYLES, QUOTE_DEPTHS, RUN_STYLES
from cocreate.documents.importing.readers.html_styles import SYMBOL_FONT
from cocreate.text.numerals import PLAIN_NUMBER, is_list_label

TOKEN = re.compile(
    rb"\\(?P<word>[a-zA-Z]{1,32})(?P<number>-?[0-9]{1,10})? ?|\\'(?P<byte>[0-9a-fA-F]{2})|\\(?P<sign>.)"
    rb"|(?P<brace>[{}])|(?P<text>[^\\{}]+)",
    re.DOTALL,
)
CODECS = {
    2: "symbol",
    77: "mac_roman",
    **{128: "cp932", 129: "cp949", 134: "gb18030", 136: "cp950", 161: "cp1253", 162: "cp1254", 163: "cp1258"},
    **{177: "cp1255", 178: "cp1256", 186: "cp1257", 204: "cp1251", 222: "cp874", 238: "cp1250"},
}
STYLE = re.compile(
    rb"\{(?:\\\*)?\\(c?s)([0-9]{1,5})\b(?:[^;{}]{0,2000}\\[a-z]++[-0-9]*+)?\s([^\\;{}]{1,80});"
)
SYMBOL_FONT_NUMBER = re.compile(rb"\{\\f([0-9]{1,6})\\[^;{}]{0,200}(?:\{[^{}]*\})? ?Symbol[;{]")
# It ends a paragraph in the style of a quotation, which pandoc does not know.
QUOTED = "\ufdd3"
# The groups that are not the text, whose words pandoc would take for it or spend its time on.
KINDS = {
    "pict": "picture",
    "listtext": "label",
    **{name + side: "margin" for name in ("header", "footer") for side in ("", "l", "r", "f")},
    **dict.fromkeys(["nonshppict", "themedata", "datastore", "latentstyles", "objdata", "info"], "unread"),
}


@dataclass
class _Group:
    font: int = 0
    is_double_byte: bool = False
    # How many characters follow each \u, for programs that cannot read it.
    fallback: int = 1
    is_hidden: bool = False
    # What the paragraph's style means, by the names of `PARAGRAPH_STYLES`.
    role: str = ""
    is_inline_code: bool = False
    is_in_box: bool = False
    is_style_sheet: bool = False
    is_in_table: bool = False
    is_instruction: bool = False
    level: int = 0
    # "picture", "margin", "label", "unread" or "".
    kind: str = ""

    @property
    def is_heading(self) -> bool:
        return self.role.startswith("Heading")

    @property
    def is_code(self) -> bool:
        return self.role == CODE and not self.is_in_table


def read_rtf(data: bytes, conversion: Conversion) -> list[Node]:
    if data.count(b"\\") - data.count(b"\\'") - data.count(b"\\u") + data.count(b"{") > 2 * MOST_TAGS:
        raise too_many_tags(conversion.what, 2 * MOST_TAGS)
    # LibreOffice marks a footnote as something that a reader may pass over.
    data = data.replace(rb"{\*\footnote", rb"{\footnote").replace(rb"{\*\shppict", b"{")
    # The last paragraph needs no end of its own.
    data = re.sub(rb"\}[\s\0]*\Z", rb"\\par}", data)
    text = "".join(_Decoder(data, conversion).in_order())
    blocks: list[Node] = read_tree("rtf", join_surrogates(text).encode())["blocks"]
    for paragraph in list(nodes_in(blocks, "Para")):
        if words := [word for word in nodes_in(paragraph["c"][-1:], "Str") if word["c"].endswith(QUOTED)]:
            words[-1]["c"] = words[-1]["c"].removesuffix(QUOTED)
            paragraph.update(t="Div", c=[[], [node("InQuote"), dict(paragraph)]])
    return blocks


class _Decoder:
    def __init__(self, data: bytes, conversion: Conversion) -> None:
        self.data, self.conversion = data, conversion
        self.groups, self.fonts, self.codec = [_Group()], dict[int, str](), "cp1252"
        self.styles = {
            (word.decode(), int(key)): "".join(name.decode("latin-1").lower().split())
            for word, key, name in STYLE.findall(data[:200_000])
        }
        self.code: list[str] = []
        self.last_code: Node | None = None
        self.text, self.picture = bytearray(), bytearray()
        self.label = self.instruction = ""
        # pandoc counts a list wrongly that other paragraphs interrupt, and most files have each label as text too.
        self.has_labels = b"\\listtext" in data
        self.item: Node = {}
        self.symbol_fonts = set(map(int, SYMBOL_FONT_NUMBER.findall(data[:200_000])))
        self.position = self.skipped = self.length = 0

    def in_order(self) -> Iterator[str]:
        """The words of a text box follow the paragraph that it belongs to."""
        boxed: list[str] = []
        for piece in self._decoded():
            if self.groups[-1].is_in_box:
                boxed.append(piece)
                continue
            yield piece
            if boxed and piece.endswith(r"\par ") and not self.groups[-1].is_in_table:
                yield rf"{{\pard\plain {''.join(boxed)}\par}}"
                boxed = []

    def _decoded(self) -> Iterator[str]:
        while token := TOKEN.match(self.data, self.position):
            self.position = token.end()
            if token["text"] or token["byte"] or (token["sign"] or b"x") in b"\\{}":
                data = (
                    bytes.fromhex(token["byte"].decode())
                    if token["byte"]
                    else (token["text"] or token["sign"]).translate(None, b"\r\n")
                )
                self.text += data[self.skipped :]
                self.skipped = max(self.skipped - len(data), 0)
                continue
            yield self._flush_text()
            self.skipped = 0
            if token["brace"]:
                yield self._brace(token["brace"] == b"{")
            elif token["word"]:
                yield self._word(token["word"].decode(), int(token["number"]) if token["number"] else None)
            elif not self.groups[-1].kind:
                yield self._word("par", None) if token["sign"] in b"\r\n" else token[0].decode("latin-1")
        yield self._flush_text()

    def _flush_text(self) -> str:
        group, data = self.groups[-1], bytes(self.text)
        self.text.clear()
        if group.kind == "picture":
            self.picture += data
            return ""
        codec = "symbol" if group.font in self.symbol_fonts else self.fonts.get(group.font, self.codec)
        if codec == "symbol":
            return self._output(data.decode("latin-1").translate(SYMBOL_FONT).replace("·", "•"))
        return self._output(
            data.decode(self.codec if group.is_double_byte and codec == "cp1252" else codec, "replace")
        )

    def _output(self, text: str) -> str:
        group = self.groups[-1]
        if group.kind == "margin" and any(
            map(str.isalpha, text.replace("PAGE", "").replace("MERGEFORMAT", ""))
        ):
            self.conversion.lost_headers()
        if group.kind == "label":
            self.label += text
        if group.kind or group.is_hidden or not text:
            return ""
        if group.is_instruction:
            self.instruction += text
        elif self.label:
            text, self.label = self._labelled(text, group), ""
        self.length += len(text)
        self.conversion.require_length(self.length)
        text = RESERVED.sub("", text)
        if group.is_code and not group.is_instruction:
            self.code.append(text)
            return ""
        if group.is_inline_code and text.isprintable() and not group.is_instruction:
            return self.conversion.placeholder(node("Code", [[], text]))
        return re.sub(r"[\\{}]", r"\\\g<0>", text)

    def _paragraph_end(self, group: _Group) -> str:
        code, self.code = join_surrogates("".join(self.code)), []
        if not (group.is_code or code):
            self.last_code = None
            return rf"{{\plain {QUOTED}}}\par " if group.role in QUOTE_DEPTHS else r"\par "
        if self.last_code:
            self.last_code["c"][1] += f"\n{code}"
            return ""
        self.last_code = node("CodeBlock", [attributes(), code])
        return rf"\par{{\plain {self.conversion.placeholder(self.last_code)}}}\par "

    def _labelled(self, text: str, group: _Group) -> str:
        label = self.label.strip()
        number = PLAIN_NUMBER.fullmatch(label)
        if not group.is_heading and (number or not is_list_label(label)):
            self.item.update(t="ListItem", c=[group.level, number and int(number[1]), not label])
            return text
        return f"{label} {text}".lstrip()

    def _brace(self, opens: bool) -> str:
        group = self.groups[-1]
        if opens:
            self.groups.append(replace(group, kind="unread" if group.kind == "picture" else group.kind))
            return "{"
        del self.groups[max(len(self.groups) - 1, 1) :]
        if group.kind == "picture":
            data, self.picture = bytes(self.picture), bytearray()
            with suppress(ValueError):
                data = bytes.fromhex("".join(data.decode().split()))
            return self.conversion.picture(data, "") + "}"
        if group.kind == "label" != self.groups[-1].kind:
            # What kind of item it is shows only when its text begins.
            self.item = node("Div", [[], []])
            place = r"\intbl" * group.is_in_table
            return rf"\plain{place} {self.conversion.placeholder(self.item)}\par}}"
        return "}"

    def _word(self, word: str, number: int | None) -> str:
        group, value = self.groups[-1], number or 0
        if word == "u":
            self.skipped = group.fallback
            return self._output(chr(value % 0x10000))
        if word == "bin":
            self.picture += (
                self.data[self.position : self.position + value] if group.kind == "picture" else b""
            )
            self.position += max(value, 0)
            return ""
        self._update_state(word, number, group)
        if group.kind:
            # A group that is emptied may follow \*, which needs a word after it.
            return r"\nothing "
        if word in ("uc", "deleted", "v") or (group.is_hidden and word in ("par", "tab", "line")):
            return ""
        if word == "par":
            return self._paragraph_end(group)
        if word in ("tab", "line") and group.is_code:
            return self._output("\t" if word == "tab" else "\n")
        group.is_style_sheet = group.is_style_sheet or word == "stylesheet"
        if word in ("s", "pard") and not group.is_style_sheet:
            group.role = PARAGRAPH_STYLES.get(self.styles.get((word, value), ""), "")
        if word in ("cs", "plain") and not group.is_style_sheet:
            group.is_inline_code = RUN_STYLES.get(self.styles.get((word, value), "")) == "code"
        if word == "shptxt":
            group.is_in_box = True
            return ""
        if word in ("ilvl", "pard"):
            group.level = value
        if (self.has_labels and word in ("ls", "ilvl")) or (
            group.is_heading and word in ("ls", "ilvl", "b", "i")
        ):
            return ""
        if word == "fldrslt":
            instruction, self.instruction = self.instruction[:1000], ""
            # LibreOffice writes no more than this of a text box in the line.
            if instruction.strip() == "SHAPE" and self.data.startswith(b"}", self.position):
                return r"\fldrslt " + self._output(self.conversion.lost_object())
            ruby = RUBY.match(instruction)
            return r"\fldrslt " + (self._output(ruby[2] + bracketed_reading(ruby[1])) if ruby else "")
        outline = rf"\outlinelevel{int(group.role[-1]) - 1}" if word == "s" and group.is_heading else ""
        return f"\\{word}{'' if number is None else number}{outline} "

    def _update_state(self, word: str, number: int | None, group: _Group) -> None:
        if word == "ansicpg":
            with suppress(LookupError):
                self.codec = codecs.lookup(f"cp{number}").name
        elif word == "f":
            group.font = number or 0
        elif word == "fcharset":
            self.fonts[group.font] = CODECS.get(number or 0, self.codec if number else "cp1252")
        elif word in ("dbch", "loch", "hich"):
            group.is_double_byte = word == "dbch"
        elif word == "uc":
            group.fallback = max(number or 0, 0)
        elif word in ("intbl", "pard"):
            group.is_in_table = word == "intbl"
        elif word == "fldinst":
            group.is_instruction = True
        elif word == "plain":
            group.is_hidden = False
        elif word in ("deleted", "v"):
            group.is_hidden = number != 0
        elif not group.kind:
            group.kind = KINDS.get(word, "")
        if word in ("deleted", "revised", "annotation"):
            self.conversion.warn(
                _(
                    "Tracked changes came in as accepted, and comments were left out. To keep them, import the file as .docx."
                )
            )
        elif word == "v" and number != 0:
            self.conversion.lost_hidden_text()
        elif word == "mmath":
            self.conversion.warn(
                _("Equations came in as pictures, or are missing. To keep them, import the file as .docx.")
            )
