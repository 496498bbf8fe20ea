"""A project's references: looking them up by key, and each change to them."""

import re
from collections.abc import Iterable, Mapping
from typing import Any
from uuid import UUID

from django.db import transaction
from django.db.models import QuerySet
from django.utils.translation import gettext as _

from cocreate.accounts.models import User
from cocreate.db.rows import find
from cocreate.documents.citations.works import (
    Work,
    attached_file,
    cleaned,
    identities_of,
    suggested_key,
    unused_key,
)
from cocreate.documents.models import Attachment, Reference
from cocreate.errors import Conflict, Refusal
from cocreate.projects.actions import announce_project, lock_project, projects_of
from cocreate.projects.models import Project
from cocreate.text.notation import KEY, keys_in

LONGEST_KEY = 150


def find_reference(user: User, reference_id: UUID) -> Reference:
    return find(Reference.objects.filter(project__in=projects_of(user)), pk=reference_id)


def references_by_key(project: Project, keys: Iterable[str]) -> dict[str, Reference]:
    """Each with its `source` and its `attachment`, where it has them. An unknown key is left out."""
    found = project.references.filter(key__in=set(keys)).select_related("source", "attachment")
    return {reference.key: reference for reference in found}


def labels_of(references: Iterable[Reference]) -> list[dict[str, str]]:
    """What a page needs to show citations."""
    return [{"key": each.key, "label": each.label, "summary": each.summary} for each in references]


def cited_labels(project: Project, text: str) -> list[dict[str, str]]:
    """For a reader who may see this text, and nothing else of the project."""
    return labels_of(project.references.filter(key__in=set(keys_in(text))))


def unknown_keys(project: Project) -> list[str]:
    """Those that its documents cite and no reference has."""
    known = set(project.references.values_list("key", flat=True))
    texts = (
        project.documents.filter(binned=False, text__contains="@")
        .exclude(kind="code")
        .values_list("text", flat=True)
    )
    return list(
        dict.fromkeys(key for text in texts.iterator(20) for key in keys_in(text) if key not in known)
    )


def is_key(text: str) -> bool:
    return len(text) <= LONGEST_KEY and bool(re.fullmatch(KEY, text))


def _new_reference(project: Project, work: Work, key: str = "", **fields: Any) -> Reference:
    """The caller holds the project's lock."""
    key = key or suggested_key(work)
    key = unused_key(key, set(project.references.filter(key__startswith=key).values_list("key", flat=True)))
    return project.references.create(key=key, work=work, identities=identities_of(work), **fields)


def _with_title(item: Mapping[str, Any]) -> Work:
    if "title" not in (work := cleaned(item)):
        raise Refusal(_("A reference needs a title."))
    return work


@transaction.atomic
def add_reference(*, project: Project, work: Mapping[str, Any], key: str = "") -> Reference:
    if key and not is_key(key):
        raise Refusal(
            _("“%(key)s” cannot be a key. Use letters and digits, as in doe2020.") % {"key": key[:200]}
        )
    lock_project(project.pk)
    if project.references.filter(key=key).exists():
        raise Conflict(_("Another reference has the key “%(key)s”.") % {"key": key})
    announce_project(project.pk)
    return _new_reference(project, _with_title(work), key, curated=True, corrected=True)


@transaction.atomic
def correct_reference(*, reference: Reference, changes: Mapping[str, Any]) -> Reference:
    """An empty value takes that detail away."""
    reference.work = _with_title({**reference.work, **changes})
    reference.identities = list(dict.fromkeys([*reference.identities, *identities_of(reference.work)]))
    reference.curated = reference.corrected = True
    reference.save(update_fields=["work", "identities", "curated", "corrected"])
    announce_project(reference.project_id)
    return reference


@transaction.atomic
def remove_reference(reference: Reference) -> None:
    reference.delete()
    announce_project(reference.project_id)


def keep_source_reference(*, project: Project, source_id: UUID, work: Work) -> None:
    """For a page that was just read. The caller holds the project's lock."""
    known = project.references.filter(source=source_id).first()
    known = known or project.references.filter(source=None, work__URL=work.get("URL", "")).first()
    if not known:
        _new_reference(project, work, source_id=source_id)
        return
    known.source_id, known.work = source_id, known.work if known.curated else work
    known.save(update_fields=["source", "work"])


def keep_attachment_reference(attachment: Attachment) -> None:
    """Only a text that the whole project has: a reference would tell everyone a private file's name."""
    if attachment.project and not attachment.image_id and not attachment.references.exists():
        lock_project(attachment.project.pk)
        work = attached_file(attachment.name)
        # One that stayed when an earlier copy of the file was removed.
        left = attachment.project.references.filter(source=None, attachment=None)
        if not left.filter(identities__0__in=identities_of(work)).update(attachment=attachment):
            _new_reference(attachment.project, work, attachment=attachment)


def release_references(references: QuerySet[Reference]) -> None:
    """When their source or attachment is removed. They go too, unless they are cited or someone has given their details."""
    for reference in references.select_related("project"):
        if (
            reference.curated
            or reference.project.documents.filter(text__contains=f"@{reference.key}").exists()
        ):
            reference.source = reference.attachment = None
            reference.save(update_fields=["source", "attachment"])
        else:
            reference.delete()
