"""References from the files of Zotero, EndNote, CNKI and the like. A work that the project has is not added again."""

import json
import re
from dataclasses import dataclass, field
from typing import Any
from xml.etree import ElementTree

from django.db import transaction
from django.utils.translation import gettext as _
from django.utils.translation import ngettext
from rapidfuzz import fuzz

from cocreate.documents.citations.references import is_key
from cocreate.documents.citations.tagged_formats import endnote_xml_items, tagged_items
from cocreate.documents.citations.works import (
    Work,
    cleaned,
    identities_of,
    suggested_key,
    title_of,
    unused_key,
)
from cocreate.documents.converters import pandoc
from cocreate.documents.files.uploads import Upload
from cocreate.documents.models import Reference
from cocreate.projects.actions import announce_project, lock_project
from cocreate.projects.models import Project
from cocreate.text.plain import with_lf

MOST_IN_A_FILE = 5000
MOST_WARNINGS = 20
BIBTEX_ENTRY = re.compile(
    r"^[ \t]*@(?!comment|string|preamble)([a-z]+)[ \t]*\{", re.MULTILINE | re.IGNORECASE
)
# With its key, which CNKI leaves out and Wanfang puts spaces in.
BIBTEX_OPENING = re.compile(BIBTEX_ENTRY.pattern + r"(?:([^,={}]{0,300}),)?", BIBTEX_ENTRY.flags)
BIBTEX_TEXT = re.compile(r"^[ \t]*(?!url|doi|file)\w+[ \t]*=[ \t]*[{\"].*[}\"]", re.MULTILINE | re.IGNORECASE)
# Stands for a missing key. It is not one that a citation could have.
NO_KEY = "-"


@dataclass
class Imported:
    added: list[str] = field(default_factory=list)
    updated: list[str] = field(default_factory=list)
    unchanged: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)


def import_references(*, project: Project, upload: Upload) -> Imported:
    items = _items(upload)
    if len(items) > MOST_IN_A_FILE:
        message = _("“%(name)s” has more than %(limit)d references. Export only those that you need.")
        raise upload.refusal(message, limit=MOST_IN_A_FILE)
    works = [
        (_key_of(item), work) for item in items if isinstance(item, dict) and title_of(work := cleaned(item))
    ]
    if not works:
        raise upload.refusal(
            _(
                "“%(name)s” has no references with a title in BibTeX, RIS, CSL-JSON, EndNote's or RefWorks' format."
            )
        )
    result = _store(project, works)
    if untitled := len(items) - len(works):
        message = ngettext(
            "%(count)d entry has no title, and was left out.",
            "%(count)d entries have no title, and were left out.",
            untitled,
        )
        result.warnings.insert(0, message % {"count": untitled})
    return result


def _items(upload: Upload) -> list[Any]:
    text = with_lf(upload.text()).replace("\xa0", " ").strip().lstrip("\ufeff")
    # As it is copied from a chat.
    text = re.sub(r"\A```\w*(?=\n)|(?<=\n)```\Z", "", text)
    opening = text.lstrip()[:1]
    try:
        if BIBTEX_ENTRY.search(text):
            return _bibtex_items(text)
        # The entities of a document type could fill the memory.
        if opening == "<" and "<records" in text[:1000] and "<!DOCTYPE" not in text:
            return endnote_xml_items(ElementTree.fromstring(text.lstrip()))
        if opening in ("[", "{") and not tagged_items(text):
            # As itself, as a list, or as Zotero's API wraps that.
            found = json.loads(text)
            found = found.get("items", [found]) if isinstance(found, dict) else found
            return found if isinstance(found, list) else []
    except (pandoc.PandocError, ElementTree.ParseError, ValueError, RecursionError) as error:
        message = _("“%(name)s” could not be read: %(reason)s")
        raise upload.refusal(message, reason=getattr(error, "reason", error)) from error
    return tagged_items(text)


def _bibtex_items(text: str) -> list[Any]:
    items = json.loads(pandoc.run(["--from=biblatex", "--to=csljson"], _repaired_bibtex(text).encode()))
    for item in items:
        # EndNote repeats the entry's type here, and styles would print it.
        if item.get("type") not in ("thesis", "report") and re.fullmatch(r"RN\d+", item.get("id", "")):
            item.pop("genre", None)
    return list(items)


def _repaired_bibtex(text: str) -> str:
    """No line is added or removed, so that pandoc's errors name the right one."""

    def opening(found: re.Match[str]) -> str:
        key = "".join((found[2] or "").split())
        return f"@{found[1]}{{{key if is_key(key) else NO_KEY}," + "\n" * found[0].count("\n")

    # Some programs do not escape it, and LaTeX would take the rest of the title for a comment.
    text = BIBTEX_TEXT.sub(
        lambda found: re.sub(r"(?<!\\)%", r"\\%", found[0]) if "://" not in found[0] else found[0], text
    )
    return BIBTEX_OPENING.sub(opening, text)


def _key_of(item: dict[str, Any]) -> str:
    """A number or an address is only the other program's id."""
    key = str(item.get("citation-key") or item.get("id") or "")
    return key if is_key(key) and not re.match(r"\d+(?:$|/|\.\d+/)", key) else ""


@transaction.atomic
def _store(project: Project, works: list[tuple[str, Work]]) -> Imported:
    lock_project(project.pk)
    by_key = {each.key: each for each in project.references.all()}
    by_identity = {identity: each for each in by_key.values() for identity in each.identities}
    pages = {each.work.get("URL"): each for each in by_key.values() if each.source_id and not each.curated}
    # A made-up key must not take one that a later entry has.
    taken = {*by_key, *(key for key, _work in works)}
    added: dict[str, Reference] = {}
    updated: dict[str, Reference] = {}
    unchanged, renamed = {}, []
    for key, work in works:
        known = _same_work(key, work, by_key, by_identity) or pages.pop(work.get("URL", ""), None)
        if not known:
            new_key = key if key and key not in by_key else unused_key(key or suggested_key(work), taken)
            taken.add(new_key)
            known = by_key[new_key] = added[new_key] = Reference(
                project=project, key=new_key, work=work, curated=True
            )
        elif known.key not in added and not known.corrected and (known.work != work or not known.curated):
            known.work, known.curated, updated[known.key] = work, True, known
        elif known.key not in added:
            unchanged[known.key] = known
        known.identities = list(dict.fromkeys([*known.identities, *identities_of(work)]))
        by_identity |= dict.fromkeys(known.identities, known)
        if key and key != known.key:
            message = _("Cite “%(title)s” as [@%(key)s], and not as the file's %(given)s.")
            renamed.append(message % {"title": title_of(work)[:80], "key": known.key, "given": key})
    Reference.objects.bulk_create(added.values(), batch_size=200)
    for each in updated.values():
        each.save(update_fields=["work", "curated", "identities"])
    announce_project(project.pk)
    if len(renamed) > MOST_WARNINGS:
        more = _("So it is with %(count)d more.") % {"count": len(renamed) - MOST_WARNINGS}
        renamed[MOST_WARNINGS:] = [more]
    return Imported(list(added), list(updated), list(unchanged), renamed)


def _same_work(
    key: str, work: Work, by_key: dict[str, Reference], by_identity: dict[str, Reference]
) -> Reference | None:
    """Two files may give one key to different works, so a key alone does not make them the same."""

    def may_be(other: Reference) -> bool:
        return (
            other.corrected or len({each["DOI"].lower() for each in (work, other.work) if "DOI" in each}) < 2
        )

    alike = [by_identity[each] for each in identities_of(work) if each in by_identity]
    if (namesake := by_key.get(key)) and fuzz.ratio(
        title_of(work).lower(), title_of(namesake.work).lower()
    ) >= 90:
        alike.insert(0, namesake)
    return next(filter(may_be, alike), None)
