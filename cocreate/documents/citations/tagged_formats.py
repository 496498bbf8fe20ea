"""Reads the formats that have one tagged detail on each line: RIS, and EndNote's and RefWorks', which CNKI gives.

pandoc reads only the first of these, and refuses it if a value runs over two lines, as abstracts do. EndNote's XML is read
here too, since pandoc loses its pages, issues and DOIs.
"""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple
from xml.etree import ElementTree

from cocreate.documents.citations.works import NAMES
from cocreate.text.cjk import is_cjk


class Format(NamedTuple):
    line: re.Pattern[str]
    # For each variable of CSL, the tags that can give it, the best first. That of the type begins a record.
    tags: Mapping[str, str]


RIS = Format(
    re.compile(r"\s*([A-Z][A-Z0-9])\s{1,3}[-–—](?:\s|$)(.*)"),
    {
        "type": "TY", "id": "ID", "author": "AU A1", "editor": "ED A2", "translator": "A4", "title": "TI T1 CT BT",
        "container-title": "T2 JF JO BT JA J2", "collection-title": "T3", "issued": "DA PY Y1", "year": "PY Y1",
        "accessed": "Y2", "volume": "VL", "issue": "IS", "page": "SP", "last-page": "EP", "edition": "ET",
        "publisher": "PB", "publisher-place": "CY PP", "genre": "M3", "DOI": "DO", "URL": "UR", "ISBN": "SN",
        "language": "LA", "abstract": "AB N2",
    },
)  # fmt: skip
ENDNOTE = Format(
    re.compile(r"\s*%(\S)(?:\s|$)(.*)"),
    {
        "type": "0", "id": "F", "author": "A", "editor": "E", "translator": "?", "title": "T",
        "container-title": "J B", "collection-title": "S", "issued": "8 D", "year": "D", "volume": "V", "issue": "N",
        "page": "P", "edition": "7", "publisher": "I", "publisher-place": "C", "genre": "9", "DOI": "R", "URL": "U",
        "ISBN": "@", "language": "G", "abstract": "X",
    },
)  # fmt: skip
REFWORKS = Format(
    re.compile(r"\s*([A-Z][A-Z0-9]|vo)(?:\s|$)(.*)"),
    {
        "type": "RT", "author": "A1", "editor": "A2", "title": "T1", "container-title": "JF T2 JO", "issued": "FD YR",
        "year": "YR", "volume": "VO vo", "issue": "IS", "page": "SP", "last-page": "OP", "edition": "ED",
        "publisher": "PB", "publisher-place": "PP", "genre": "CL", "DOI": "DO", "URL": "LK UL", "ISBN": "SN",
        "abstract": "AB",
    },
)  # fmt: skip
ENDNOTE_XML = {
    "type": "ref-type", "id": "label", "author": "contributors/authors/author",
    "editor": "contributors/secondary-authors/author", "title": "titles/title",
    "container-title": "titles/secondary-title periodical/full-title", "issued": "dates/year", "year": "dates/year",
    "volume": "volume", "issue": "number", "page": "pages", "edition": "edition", "publisher": "publisher",
    "publisher-place": "pub-location", "genre": "work-type", "DOI": "electronic-resource-num",
    "URL": "urls/related-urls/url urls/web-urls/url", "ISBN": "isbn", "language": "language", "abstract": "abstract",
}  # fmt: skip
# RIS's codes, and how the names of the others begin.
TYPES = {
    "article-journal": "jour|ejour|electronic article",
    "chapter": "chap|echap|book,? (?:section|chapter)",
    "book": "book|ebook|edbook|edited book",
    "paper-conference": "conf|cpaper",
    "thesis": "thes|dissertation",
    "report": "rprt|report",
    "webpage": "elec|web|blog",
    "article-newspaper": "news",
    "article-magazine": "mgzn|magazine",
    "patent": "pat",
    "standard": "stand",
    "dataset": "data",
    "software": "comp",
    "manuscript": "unp|man",
}


def tagged_items(text: str) -> list[dict[str, Any]]:
    """As loose CSL-JSON. There are none if the text is in none of the formats."""
    for each in (RIS, ENDNOTE, REFWORKS):
        if items := [_item(record, each.tags) for record in _records(text, each)]:
            return items
    return []


def endnote_xml_items(root: ElementTree.Element) -> list[dict[str, Any]]:
    def values(record: ElementTree.Element, path: str) -> list[str]:
        return [each.get("name") or "".join(each.itertext()).strip() for each in record.iterfind(path)]

    paths = " ".join(ENDNOTE_XML.values()).split()
    return [_item({path: values(each, path) for path in paths}, ENDNOTE_XML) for each in root.iter("record")]


def _records(text: str, format: Format) -> Iterator[Mapping[str, list[str]]]:
    record: defaultdict[str, list[list[str]]] | None = None
    records: list[Mapping[str, list[list[str]]]] = []
    value: list[str] = []
    for line in text.split("\n"):
        if not (found := format.line.fullmatch(line)):
            value.append(line)
            continue
        if found[1] == format.tags["type"]:
            records.append(record := defaultdict(list))
        value = [found[2]]
        if record is not None:
            record[found[1]].append(value)
    for each in records:
        # Only text is wrapped. What follows the last line of a record is no part of its year or its address.
        wrapped = " ".join(format.tags[name] for name in ("title", "container-title", "abstract")).split()
        yield {
            tag: [" ".join(lines if tag in wrapped else lines[:1]).strip() for lines in values]
            for tag, values in each.items()
        }


def _item(record: Mapping[str, list[str]], tags_of: Mapping[str, str]) -> dict[str, Any]:
    item: dict[str, Any] = {}
    for name, tags in tags_of.items():
        values = [value for tag in tags.split() for value in record.get(tag, []) if value]
        item[name] = (
            [each for value in values for each in _names(value)] if name in NAMES else "".join(values[:1])
        )
    kind = item["type"] = next(
        (name for name, codes in TYPES.items() if re.match(codes, item["type"].lower())), ""
    )
    # A day without its year, such as "May 1", or one on which it first came out online.
    if not item["issued"].startswith(item["year"][:4]):
        item["issued"] = item["year"]
    if last := item.get("last-page"):
        item["page"] = "-".join(dict.fromkeys(filter(None, [item["page"], last])))
    if kind == "book":
        item["collection-title"] = item.get("collection-title") or item["container-title"]
        item["container-title"] = item["page"] = ""
    if kind.startswith("article"):
        item["ISSN"], item["edition"] = item.pop("ISBN"), ""
    if kind not in ("thesis", "report"):
        item["genre"] = ""
    return item


def _names(value: str) -> Iterator[str]:
    """EndNote ends an organisation's name with a comma. CNKI has all authors on one line."""
    for name in filter(None, map(str.strip, re.split("[;；]", value))):
        yield f"{{{name[:-1]}}}" if name.endswith(",") and not is_cjk(name[0]) else name
