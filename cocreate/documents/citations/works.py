"""A cited work as an item of CSL-JSON: cleaning it, naming it and recognising it."""

import re
import unicodedata
from collections.abc import Container, Mapping
from itertools import count
from string import ascii_lowercase
from typing import Any
from urllib.parse import urlsplit

from cocreate.text.cjk import HAN, is_cjk
from cocreate.text.plain import storable

Work = dict[str, Any]

# Of the variables of CSL, those that styles print. Any other, such as the path of a file, is dropped.
NAMES = """author editor translator container-author collection-editor compiler composer director illustrator
    interviewer original-author recipient reviewed-author""".split()  # noqa: SIM905
DATES = ["issued", "accessed", "original-date", "event-date"]
TEXTS = """type title title-short container-title container-title-short collection-title collection-number volume issue
    page number edition version publisher publisher-place genre medium event-title event-place section status
    chapter-number number-of-pages number-of-volumes original-title original-publisher reviewed-title archive
    archive_location archive-place authority call-number source language abstract DOI ISBN ISSN PMID URL""".split()  # noqa: SIM905
NAME_PARTS = ["family", "given", "literal", "suffix", "dropping-particle", "non-dropping-particle"]
LONG_SURNAMES = set("欧阳 司马 诸葛 上官 皇甫 司徒 夏侯 东方 令狐 慕容 尉迟 公孙 端木 南宫".split())  # noqa: SIM905
LONGEST_TEXT, MOST_NAMES = 5000, 100
DATE = re.compile(
    r"(\d{4})(?:[-/.年](0?[1-9]|1[0-2])(?!\d)(?:[-/.月](0?[1-9]|[12]\d|3[01])(?!\d))?)?(?:[-/T 年月日].*)?"
)
# The marks with which CSL sets part of a title apart.
TAG = re.compile(r"</?(?:i|b|sub|sup|span)\b[^>]*>")


def cleaned(item: Mapping[str, Any]) -> Work:
    """Whatever shape its values have, pandoc can read the result. Names and dates may be plain text."""
    work: Work = {name: _text(item.get(name)) for name in TEXTS}
    work |= {name: _names(item.get(name)) for name in NAMES}
    work |= {name: _date(item.get(name)) for name in DATES}
    work["type"] = work["type"] or "document"
    work["DOI"] = re.sub(r"^(?:https?://(?:dx\.)?doi\.org/|doi:\s*)", "", work["DOI"], flags=re.IGNORECASE)
    return {name: value for name, value in work.items() if value}


def _text(value: Any) -> str:
    if isinstance(value, list) and value:
        value = value[0]
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    return " ".join(storable(str(value)).split())[:LONGEST_TEXT] if isinstance(value, str | int) else ""


def _names(value: Any) -> list[dict[str, str]]:
    names = re.split("[\n;；、]", value) if isinstance(value, str) else value
    parsed = map(_name, names[:MOST_NAMES]) if isinstance(names, list) else []
    # BibTeX's "and others" is nobody's name.
    return [
        each for name in parsed for each in _chinese_names(name) if each and each != {"literal": "others"}
    ]


def _name(name: Any) -> dict[str, str]:
    if not isinstance(name, dict):
        name = _parts_of_name(_text(name))
    return {part: text for part in NAME_PARTS if (text := _text(name.get(part)))}


def _chinese_names(name: dict[str, str]) -> list[dict[str, str]]:
    """Kept whole, or a style would put a comma into one. CNKI may part several authors by commas alone."""
    parts = re.findall(r"[^,，\s]+", " ".join(name.get(part, "") for part in ("family", "suffix", "given")))
    if not parts or not re.fullmatch(f"[{HAN}]+", "".join(parts)):
        return [name]
    is_one = len(parts) == 2 and (min(map(len, parts)) == 1 or parts[0] in LONG_SURNAMES)
    return [{"literal": each} for each in (["".join(parts)] if is_one else parts)]


def _parts_of_name(name: str) -> dict[str, str]:
    """As in BibTeX, braces keep an organisation's name whole."""
    family, comma, given = name.partition(",")
    if name.startswith("{") or not (comma or 1 < len(name.split()) < 4):
        return {"literal": name.strip("{}")}
    if not comma:
        given, _, family = name.rpartition(" ")
    return {"family": family, "given": given}


def _date(value: Any) -> dict[str, Any]:
    if isinstance(value, dict):
        dates = value.get("date-parts")
        if isinstance(dates, list) and (parts := list(filter(None, map(_date_parts, dates[:2])))):
            return {"date-parts": parts}
        value = value.get("literal") or value.get("raw")
    if found := DATE.fullmatch(text := _text(value)):
        return {"date-parts": [[int(part) for part in found.groups() if part]]}
    return {"literal": text} if text else {}


def _date_parts(date: Any) -> list[int]:
    parts = map(_text, date[:3]) if isinstance(date, list) else []
    return [int(part) for part in parts if re.fullmatch("-?[0-9]{1,4}", part) and int(part)]


def name_as_text(name: Mapping[str, str]) -> str:
    """As `cleaned` reads it back."""
    if whole := name.get("literal"):
        return f"{{{whole}}}" if " " in whole or "," in whole else whole
    given = " ".join(filter(None, [name.get("given"), name.get("dropping-particle")]))
    return f"{_surname(name)}, {given}" if given or " " in _surname(name) else _surname(name)


def date_as_text(date: Mapping[str, Any]) -> str:
    return date.get("literal") or "-".join(f"{part:02}" for part in date.get("date-parts", [[]])[0])


def _surname(name: Mapping[str, str]) -> str:
    family = " ".join(filter(None, [name.get("non-dropping-particle"), name.get("family")]))
    return name.get("literal") or family or name.get("given", "")


def _surnames(work: Work) -> list[str]:
    return [_surname(name) for name in work.get("author") or work.get("editor", [])]


def _year(work: Work) -> str:
    return str(work.get("issued", {}).get("date-parts", [[""]])[0][0])


def title_of(work: Work) -> str:
    return TAG.sub("", work.get("title") or work.get("URL", ""))


def label_of(work: Work) -> str:
    """How a citation reads on the page, whatever the style of the exports: "Doe & Roe 2020"."""
    names, title = _surnames(work), title_of(work)
    if len(names) > 2:
        names = [names[0] + ("等" if is_cjk(names[0][-1:] or " ") else " et al.")]
    who = " & ".join(names) or (title if len(title) <= 30 else f"{title[:28].rstrip()}…")
    return f"{who} {_year(work)}".strip()


def summary_of(work: Work) -> str:
    parts = [label_of(work) if _surnames(work) else "", title_of(work), work.get("container-title")]
    return " · ".join(filter(None, parts if parts[0] else [*parts, _year(work)]))


def _letters(text: str) -> str:
    """In lower case, without accents, spaces and punctuation."""
    return unicodedata.normalize("NFC", re.sub(r"[\W_]", "", unicodedata.normalize("NFKD", text).casefold()))


def identities_of(work: Work) -> list[str]:
    """Two works that share one of these are the same. An address is none, as many works may give their publisher's."""
    found = [f"doi:{work['DOI'].lower()}"] if "DOI" in work else []
    if title := _letters(title_of(work)):
        first = _letters("".join(_surnames(work)[:1]))
        found.append(":".join([title[:200], first, _year(work), work.get("volume", "")]))
    return found


def suggested_key(work: Work) -> str:
    """Such as doe2020. Without an author, the title's first words stand for the name."""
    stem = _letters("".join(_surnames(work)[:1]))
    if not stem:
        for word in (work.get("title") or urlsplit(work.get("URL", "")).netloc).split():
            stem += _letters(word) if len(stem) < 6 else ""
    return (stem[: 8 if stem and is_cjk(stem[0]) else 20] or "ref") + _year(work).lstrip("-")


def unused_key(key: str, taken: Container[str]) -> str:
    for ending in ["", *ascii_lowercase[1:]] if key[-1].isdigit() else [""]:
        if key + ending not in taken:
            return key + ending
    return next(f"{key}-{number}" for number in count(2) if f"{key}-{number}" not in taken)


def web_page(*, title: str, url: str, author: str, published: str, accessed: str) -> Work:
    site = (urlsplit(url).hostname or "").removeprefix("www.")
    details = {"author": author, "issued": published, "accessed": accessed, "container-title": site}
    return cleaned({"type": "webpage", "title": title, "URL": url, **details})


def attached_file(name: str) -> Work:
    return cleaned({"title": re.sub(r"\.\w{1,8}$", "", name) or name})
