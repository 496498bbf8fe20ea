"""Undoing a split or a join as one step, and doing it again."""

from collections.abc import Sequence
from datetime import timedelta
from typing import Any

from django.db.models.functions import Length
from django.utils import timezone
from django.utils.translation import gettext as _

from cocreate.accounts.models import User
from cocreate.db.transactions import restartable
from cocreate.documents.actions import documents_in, unused_name
from cocreate.documents.chapters.excerpts import Excerpts, Feedback
from cocreate.documents.editing.saving import all_locked, announce_document, write
from cocreate.documents.editing.versions import Author, record_version
from cocreate.documents.editing.word_goals import Effort
from cocreate.documents.models import Document, Regrouping, Version
from cocreate.errors import Conflict
from cocreate.projects.actions import lock_project
from cocreate.projects.models import Project
from cocreate.projects.phases import phases_in
from cocreate.text.diff import Change

ON_OFFER = timedelta(hours=1)
State = dict[str, Any]


def rewrite(document: Document, text: str, *, author: Author, reason: str) -> None:
    """Always gives a version. Comments and suggestions are placed afterwards, so they are not followed."""
    if text == document.text:
        record_version(document, text=text, author=author, reason=reason, autosave=False)
    whole = [Change(0, len(document.text), text)]
    write(document, text, author=author, reason=reason, edits=whole, effort=Effort.NONE)


def state_of(documents: Sequence[Document]) -> State:
    """How they are before or after. Only the first is on both sides, so only its fields can differ."""
    return {
        "texts": [[str(each.pk), _fingerprint(each.digest, len(each.text))] for each in documents],
        "fields": _fields(documents[0]),
    }


def _fingerprint(digest: str, length: int) -> str:
    # The digest leaves out white space at the ends, which moves every comment.
    return f"{digest} {length}"


def _fields(document: Document) -> dict[str, Any]:
    phase_id = document.phase_id and str(document.phase_id)
    return {"name": document.name, "word_goal": document.word_goal, "phase_id": phase_id}


def record_regrouping(before: State, documents: Sequence[Document], excerpts: Excerpts) -> None:
    """Once the first of the documents has its version."""
    Regrouping.objects.create(
        version_id=documents[0].versions.values_list("pk", flat=True)[0],
        before=before,
        after=state_of(documents),
        spans=excerpts.rows(),
    )


def last_regrouping(project: Project, user: User) -> Version | None:
    """The version of the split or join that they have just made, while it can be undone."""
    recent = Regrouping.objects.filter(created_at__gt=timezone.now() - ON_OFFER).values("version")
    own = Version.objects.filter(pk__in=recent, document__in=documents_in(project), user=user, undone=False)
    last = own.select_related("document").only("reason", "document__name").order_by("-created_at").first()
    if last is None:
        return None
    then = dict(Regrouping.objects.values_list("after", flat=True).get(version=last)["texts"])
    now = documents_in(project).filter(pk__in=then).values_list("pk", "digest", Length("text"))
    return last if {str(pk): _fingerprint(digest, length) for pk, digest, length in now} == then else None


@restartable
def regroup(*, record: Regrouping, text: str, author: Author, reason: str, back: bool) -> Document:
    """`text` is the first document's on the other side. The others keep theirs, and enter or leave the bin."""
    project = record.version.document.project
    lock_project(project.pk)
    if not Version.objects.filter(pk=record.version_id, undone=not back).update(undone=back):
        raise Conflict(_("That change is already undone. Any version can be restored under Versions."))
    now, then = (record.after, record.before) if back else (record.before, record.after)
    coming = project.documents.filter(pk__in=[pk for pk, _text in then["texts"][1:]])
    names = set(documents_in(project).values_list("name", flat=True))
    in_use = set(coming.filter(binned=False).values_list("pk", flat=True))
    coming.update(binned=False)
    first, *going = sources = _unchanged(project, now["texts"])
    targets = [first, *_unchanged(project, then["texts"][1:])]

    feedback = Feedback(sources)
    project.documents.filter(pk__in=[each.pk for each in going]).update(binned=True)
    names -= {each.name for each in sources}
    _set_fields(first, now["fields"], then["fields"])
    for each in going:
        each.binned = True
        announce_document(each)
    for each in targets:
        if each.pk not in in_use and (name := unused_name(each.name, names)) != each.name:
            each.name = name
            each.save(update_fields=["name"])
        names.add(each.name)
    first.save(update_fields=list(then["fields"]))
    rewrite(first, text, author=author, reason=reason)
    feedback.move(Excerpts.from_rows(record.spans, reverse=back), targets)
    for each in targets:
        announce_document(each)
    return first


def _unchanged(project: Project, texts: Sequence[Sequence[str]]) -> list[Document]:
    wanted = project.documents.filter(pk__in=[pk for pk, _text in texts])
    found = {str(each.pk): each for each in all_locked(wanted)}
    for pk, fingerprint in texts:
        if pk not in found:
            raise Conflict(_("One of its documents has been removed since, so this cannot be undone."))
        if _fingerprint(found[pk].digest, len(found[pk].text)) != fingerprint:
            message = _("“%(name)s” has been edited since. Join or split the documents as they are now.")
            raise Conflict(message % {"name": found[pk].name})
    return [found[pk] for pk, _text in texts]


def _set_fields(document: Document, now: dict[str, Any], then: dict[str, Any]) -> None:
    """What the writer has set since stays."""
    phases = {None, *(str(each.pk) for each in phases_in(document.project))}
    for field, value in _fields(document).items():
        if value == now[field] != then[field] and (field != "phase_id" or then[field] in phases):
            setattr(document, field, then[field])
