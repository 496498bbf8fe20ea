"""An export's citations in the project's style, and the bibliography after its text."""

import base64
import json
import re
import zlib
from collections.abc import Container, Iterable, Mapping
from itertools import count, takewhile
from typing import Any, NamedTuple, Self

from django.utils import translation
from django.utils.translation import gettext as _

from cocreate.documents.citations.references import is_key
from cocreate.documents.citations.styles import Name, csl_of, style_of
from cocreate.documents.citations.works import Work, cleaned, title_of
from cocreate.documents.converters.pandoc_tree import Node, attributes, node, nodes_in, rewritten
from cocreate.documents.exporting.export_settings import settings_of
from cocreate.documents.exporting.manuscript import Heading
from cocreate.documents.exporting.tree import Tree, clean, words
from cocreate.projects.models import Project
from cocreate.text.cjk import is_cjk

# No heading's own anchor has a full stop.
ANCHOR = "references.list"
# citeproc knows "p." only in English, and a bare number in any language.
PAGES = re.compile(r"[,，]?\s*(?:pp?\.|第)?\s*(\d+(?:[-–]\d+)?)\s*页?")
PROPERTY = "cocreate-references-{}"
# Word cuts a longer value short.
LONGEST_VALUE = 250
MOST_BYTES = 4 * 1024 * 1024


class CitedWorks(NamedTuple):
    """A file that may come back from an editor carries them in its properties. It is compared with a second export,
    in which a reference that has been corrected since would otherwise pass for the editor's change."""

    style: Name
    works: dict[str, Work]

    @classmethod
    def in_project(cls, project: Project, keys: Container[str]) -> Self:
        works = {key: work for key, work in project.references.values_list("key", "work") if key in keys}
        for work in works.values():
            work.pop("abstract", None)
        return cls(Name(style_of(project).name), works)

    @classmethod
    def from_properties(cls, properties: Mapping[str, str]) -> Self | None:
        """None unless the file has them whole."""
        parts = takewhile(bool, (properties.get(PROPERTY.format(number), "") for number in count(1)))
        try:
            style, works = json.loads(
                zlib.decompressobj().decompress(base64.b64decode("".join(parts)), MOST_BYTES)
            )
            return cls(Name(style), {key: cleaned(work) for key, work in works.items() if is_key(key)})
        except (ValueError, TypeError, AttributeError, RecursionError, zlib.error):
            return None

    def as_properties(self) -> dict[str, str]:
        text = base64.b64encode(zlib.compress(json.dumps(self, ensure_ascii=False).encode())).decode()
        starts = enumerate(range(0, len(text), LONGEST_VALUE), 1)
        return {PROPERTY.format(number): text[start : start + LONGEST_VALUE] for number, start in starts}


def set_citations(tree: Tree, cited: CitedWorks | None = None) -> CitedWorks | None:
    """From the project's references, unless others are given. One with no known key stays as it was typed."""
    manuscript = tree.manuscript
    if not any(token.type == "citation" for token in manuscript.tokens()):
        return None
    keys = {key for each in nodes_in(tree.blocks, "Cite") for key in _keys(each)}
    cited = cited or CitedWorks.in_project(manuscript.project, keys)
    if cited.works.keys() & keys:
        _run_citeproc(tree, *cited)
    return cited


def _run_citeproc(tree: Tree, style: Name, works: Mapping[str, Work]) -> None:
    manuscript, project = tree.manuscript, tree.manuscript.project
    csl = csl_of(project, style)
    prints_pages = b'"locator"' in csl
    tree.rewrite(lambda each: _prepared(each, works, prints_pages))
    items = [{"id": key, **_printable(work)} for key, work in works.items()]
    files = {"style.csl": csl, "works.json": json.dumps(items).encode()}
    # A style that is made for one language keeps it.
    language = "" if b"default-locale=" in csl else settings_of(project).language or manuscript.language
    output = tree.write(
        "--to=json", "--citeproc", "--csl=style.csl", "--bibliography=works.json", files=files, lang=language
    )
    blocks = rewritten(json.loads(output)["blocks"], lambda each: _finished(each, works))
    # A style may have no bibliography.
    if blocks[-1]["t"] == "Div" and blocks[-1]["c"][0][0] == "refs" and blocks[-2]["t"] != "Header":
        blocks.insert(-1, _heading(tree, blocks, style))
    tree.blocks = blocks


def _keys(citation: Node) -> list[str]:
    return [work["citationId"] for work in citation["c"][0]]


def _printable(value: Any) -> Any:
    if isinstance(value, dict):
        return {name: _printable(each) for name, each in value.items()}
    if isinstance(value, list):
        return list(map(_printable, value))
    return clean(value) if isinstance(value, str) else value


def _prepared(each: Node, works: Mapping[str, Work], prints_pages: bool) -> list[Node] | None:
    if each["t"] == "Str" and each["c"].endswith(" "):
        # Only as a node of its own is it taken away before a note's mark.
        return [node("Str", each["c"][:-1]), node("Space")]
    if each["t"] != "Cite":
        return None
    if not works.keys() & _keys(each):
        return list(each["c"][1])
    for work in each["c"][0]:
        suffix = work["citationSuffix"]
        pages = PAGES.fullmatch("".join(part.get("c", " ") for part in suffix))
        if pages and not prints_pages and len(each["c"][0]) == 1:
            # The style would drop them. This is where GB/T 7714 has them.
            suffix.clear()
            return [each, node("Superscript", words(pages[1]))]
        if suffix and not prints_pages:
            # Empty braces tell citeproc that the rest is plain text.
            suffix.insert(0, node("Str", "{}"))
        elif pages:
            work["citationSuffix"] = [node("Str", ","), node("Space"), node("Str", pages[1])]
    return None


def _finished(each: Node, works: Mapping[str, Work]) -> list[Node] | None:
    match each["t"]:
        case "Cite":
            return _as_printed(each["c"][1], (works.get(key, {}) for key in _keys(each)))
        case "Div" if "csl-entry" in each["c"][0][1]:
            # ODT needs the style's name. Word has it anyway.
            each["c"][0][2].append(["custom-style", "Bibliography"])
            each["c"][1] = _as_printed(each["c"][1], [works.get(each["c"][0][0].removeprefix("ref-"), {})])
    return None


def _as_printed(content: list[Node], works: Iterable[Work]) -> list[Node]:
    are_foreign = not any(is_cjk(letter) for work in works for letter in title_of(work))

    def visit(each: Node) -> list[Node] | None:
        if each["t"] == "Link" and not each["c"][2][0].lower().startswith(("http://", "https://")):
            return list(each["c"][1])
        if each["t"] == "Str" and are_foreign:
            # As Chinese bibliographies have it, though a style can have only one language's terms.
            each["c"] = re.sub(r"^等(?!\w)", "et al", each["c"])
        return None

    return list(rewritten(content, visit))


def _heading(tree: Tree, blocks: list[Node], style: Name) -> Node:
    """On a level with the text's sections, and in its language."""
    manuscript = tree.manuscript
    with translation.override("zh-hans" if manuscript.language == "zh-CN" else "en"):
        titles = {Name.MLA: _("Works Cited"), Name.CHICAGO_NOTES: _("Bibliography")}
        title = titles.get(style, _("References"))
    levels = [each["c"][0] for each in blocks if each["t"] == "Header"]
    level = 1 if manuscript.book or levels.count(1) > 1 else 2
    if manuscript.book:
        manuscript.contents.append(Heading(level, title, ANCHOR))
    return node("Header", [level, attributes(identifier=ANCHOR), words(title)])
