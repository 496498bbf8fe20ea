"""Which reader a file goes to, and the formats that pandoc reads nearly unaided."""

import email
import email.policy
import re
from base64 import b64encode
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from email.message import Message
from html import escape
from itertools import count

from django.utils.translation import gettext as _

from cocreate.documents.converters import pandoc
from cocreate.documents.files.uploads import MAX_BYTES, Upload
from cocreate.documents.importing.conversion import RESERVED, Conversion, Node, Trees, read_tree
from cocreate.documents.importing.nesting import nodes_in
from cocreate.documents.importing.readers.archive import Archive, Damaged, beside, packed
from cocreate.documents.importing.readers.docx.reader import read_docx
from cocreate.documents.importing.readers.html import read_html
from cocreate.documents.importing.readers.html_styles import classes_in, marks_of
from cocreate.documents.importing.readers.odt import read_odt
from cocreate.documents.importing.readers.rtf import read_rtf
from cocreate.errors import Refusal
from cocreate.text.plain import with_lf

ZIP, RTF = b"PK\x03\x04", b"{\\rtf"
# Each costs a run of pandoc.
MOST_CHUNKS = 50
NODE_OF_MARK = {
    "strong": "Strong",
    "em": "Emph",
    "del": "Strikeout",
    "sup": "Superscript",
    "sub": "Subscript",
}
LATEX_INCLUDE = re.compile(
    r"\\(?:input|include|subfile|lstinputlisting|verbatiminput|bibliography|addbibresource)\b\s*\{([^{}]{1,200})\}"
)
LATEX_EQUATION = re.compile(
    r"\s*\\begin\{(equation|displaymath|align|gather|eqnarray|multline)\*?\}(.*)\\end\{\1\*?\}\s*", re.DOTALL
)
# Other text is passed over only by commands that lay out the page.
LATEX_TEXT = re.compile(r"(\\[A-Za-z]+)\*?(?:\[[^]]*\])?\{.*[^\W\d]{2}", re.DOTALL)
LATEX_LAYOUT = re.compile(
    r"\\(?:begin|end|label|bib\w+|[hv]space|\w*(?:style|length|counter|color|size|setup)|input|include|index|subfile|addbibresource|addcontentsline|PassOptions|usepackage|Declare)"
)


def read_file(upload: Upload, extension: str, conversion: Conversion) -> Trees:
    """Programs save RTF and web pages under Word's extensions too, so the content outranks the name."""
    try:
        if upload.data.startswith(ZIP):
            return _read_archive(upload, conversion)
        if upload.data[:20].removeprefix(b"\xef\xbb\xbf").lstrip().startswith(RTF):
            return Trees(read_rtf(upload.data[upload.data.index(RTF) :], conversion))
        if extension in (".tex", ".latex"):
            return Trees(_read_latex(upload.text(), conversion))
        if extension in (".html", ".htm", ".xhtml"):
            return Trees(read_html(upload.text(), conversion))
        raise Damaged
    except Damaged as error:
        raise upload.damaged() from error
    except pandoc.Failed as error:
        message = _("“%(name)s” could not be read: %(reason)s")
        raise Refusal(message % {"name": upload.name, "reason": error.reason}) from error


def _read_archive(upload: Upload, conversion: Conversion) -> Trees:
    archive = Archive(upload)
    if b"encryption-data" in (archive.get("META-INF/manifest.xml") or b""):
        raise upload.locked()
    if archive.get("META-INF/container.xml"):
        return Trees(_read_epub(archive, upload, conversion))
    if archive.get("content.xml"):
        return read_odt(archive, conversion)
    return read_docx(archive, conversion, _chunk_reader(conversion))


def _chunk_reader(conversion: Conversion) -> Callable[[bytes], list[Node]]:
    """For the files inside a Word file. One that cannot be read gives no blocks."""
    numbers, sizes = count(), [0]

    def read(data: bytes) -> list[Node]:
        with suppress(Refusal, Damaged, LookupError):
            chunk = Upload("", data)
            archive = Archive(chunk) if data.startswith(ZIP) else None
            sizes[0] += sum(map(len, archive.members.values())) if archive else len(data)
            if next(numbers) >= MOST_CHUNKS or sizes[0] > MAX_BYTES:
                return []
            if archive:
                inner = replace(conversion, with_markup=False)
                return read_docx(archive, inner, lambda data: []).accepted
            if data.startswith(RTF):
                return read_rtf(data, conversion)
            if html := _html_of_chunk(chunk):
                return read_html(html, conversion)
        return []

    return read


def _html_of_chunk(chunk: Upload) -> str:
    """It is a page, a page with its pictures in the form of a mail, or plain text."""
    if re.search(rb"(?im)^MIME-Version:", chunk.data[:1000]):
        parts = list(email.message_from_bytes(chunk.data.lstrip(), policy=email.policy.default).walk())
        page = next((part for part in parts if part.get_content_type() == "text/html"), None)
        html = Upload("", _payload(page)).text() if page else ""
        files = {
            str(part["Content-Location"]): part for part in parts if part.get_content_maintype() == "image"
        }
        return re.sub(
            r'(?<=src=")[^"]+',
            lambda found: (
                f"data:;base64,{b64encode(_payload(files.pop(found[0]))).decode()}"
                if found[0] in files
                else found[0]
            ),
            html,
        )
    text = chunk.text()
    if re.search(r"(?i)<(?:html|body|p|div|span|table|[ou]l|h[1-6]|br|b|i)(?:\s[^<>]*)?/?>", text):
        return text
    # Word's XML formats are not read.
    return "" if text.startswith("<?xml") else "".join(f"<p>{escape(line)}</p>" for line in text.splitlines())


def _payload(part: Message) -> bytes:
    data = part.get_payload(decode=True)
    return data if isinstance(data, bytes) else b""


def _read_epub(archive: Archive, upload: Upload, conversion: Conversion) -> list[Node]:
    # Fonts are scrambled in many books that have no such protection.
    if re.search(rb"""URI=["'][^"']*\.x?html?["']""", archive.get("META-INF/encryption.xml") or b""):
        raise upload.refusal(_("“%(name)s” is protected against copying (DRM), so it cannot be read."))
    pages = [data for name, data in archive.members.items() if name.lower().endswith(("html", ".htm"))]
    conversion.require_length(
        sum(len(b" ".join(re.sub(rb"<[^<>]*>", b"", page).split()).decode(errors="ignore")) for page in pages)
    )
    blocks: list[Node] = _without_markers(read_tree("epub", packed(archive.members))["blocks"])
    sheets = (
        data.decode(errors="replace")
        for name, data in archive.members.items()
        if name.lower().endswith(".css")
    )
    classes = dict(classes_in("\n".join(sheets)))
    for span in list(nodes_in(blocks, "Span")):
        style = {name: value for each in span["c"][0][1] for name, value in classes.get(each, {}).items()}
        for mark in sorted(marks_of(style, frozenset()) & set(NODE_OF_MARK)):
            span["c"][1] = [{"t": NODE_OF_MARK[mark], "c": span["c"][1]}]
    root = re.search(rb"""full-path=["']([^"']*)""", archive.get("META-INF/container.xml") or b"")
    for picture in nodes_in(blocks, "Image"):
        if not (address := picture["c"][2][0]).startswith(("http:", "https:")):
            conversion.pictures[address] = (
                archive.get(beside(root[1].decode(errors="replace") if root else "", address)) or b""
            )
    if any(b"<svg" in page or b"<video" in page or b"<iframe" in page for page in pages):
        conversion.warn(_("Videos, frames and SVG drawings were left out."))
    return blocks


def _without_markers(blocks: list[Node]) -> list[Node]:
    for word in nodes_in(blocks, "Str"):
        word["c"] = RESERVED.sub("", word["c"])
    return blocks


def _read_latex(source: str, conversion: Conversion) -> list[Node]:
    conversion.require_length(len(source))
    source = RESERVED.sub("", with_lf(source))
    uncommented = re.sub(r"(?<!\\)%.*", "", source)
    if names := dict.fromkeys(LATEX_INCLUDE.findall(uncommented)):
        conversion.warn(
            _("These files that it includes were not read: %(names)s.")
            % {"names": ", ".join(list(names)[:20])}
        )
    # pandoc would print the list's argument, and drop the key of each work.
    source = re.sub(r"(\\begin\{thebibliography\})\s*\{[^{}]*\}", r"\1", source)
    source = re.sub(r"\\bibitem(?:\[[^][]*\])?\{([^{}]*)\}", r"\n\n\\texttt{\1} ", source)
    tree = read_tree("latex", source.encode())
    # Only when asked to keep raw TeX does pandoc tell which commands it has passed over.
    raw = (
        each["c"][1]
        for each in nodes_in(
            _without_citations(read_tree("latex+raw_tex", source.encode())["blocks"]), "RawInline", "RawBlock"
        )
    )
    unknown = [
        found[1]
        for each in raw
        if (found := LATEX_TEXT.match(each)) and not LATEX_LAYOUT.match(each) and "ref" not in found[1]
    ]
    if unknown:
        conversion.warn(
            _("These commands were left out, with their text: %(names)s.")
            % {"names": ", ".join(list(dict.fromkeys(unknown))[:20])}
        )
    if re.search(r"\\begin\{(?:tikzpicture|picture)\}", uncommented):
        conversion.warn(_("Drawings that are written in LaTeX were left out."))
    blocks = _without_markers(_front_of(tree["meta"]) + tree["blocks"])
    for formula in nodes_in(blocks, "Math"):
        formula["c"][1] = _bare_formula(formula["c"][1])
    return blocks


def _without_citations(blocks: list[Node]) -> list[Node]:
    for citation in nodes_in(blocks, "Cite"):
        citation["c"] = []
    return blocks


def _front_of(meta: Node) -> list[Node]:
    """The title and what goes with it, which pandoc keeps apart from the text."""
    blocks: list[Node] = []
    for name in ("title", "subtitle", "author", "date", "abstract"):
        value = meta.get(name, {"t": "MetaList", "c": []})
        for part in value["c"] if value["t"] == "MetaList" else [value]:
            if part["t"] == "MetaBlocks":
                blocks += part["c"]
            elif part["t"] == "MetaInlines":
                blocks.append(
                    {"t": "Header", "c": [1, ["", [], []], part["c"]]}
                    if name == "title"
                    else {"t": "Para", "c": part["c"]}
                )
    return blocks


def _bare_formula(tex: str) -> str:
    """Between dollar signs, only the environments that can stand inside a formula work."""
    tex = re.sub(r"\\label\{[^{}]*\}|\\nonumber\b|\\notag\b", "", tex)
    if not (found := LATEX_EQUATION.fullmatch(tex)):
        return tex
    inner = {"equation": "", "displaymath": "", "gather": "gathered", "multline": "gathered"}.get(
        found[1], "aligned"
    )
    return rf"\begin{{{inner}}}{found[2]}\end{{{inner}}}" if inner else found[2]
