"""What can be done with a version."""

import re
from bisect import bisect_left
from typing import NamedTuple
from uuid import UUID

from django.db import transaction
from django.utils.translation import gettext as _

from cocreate.accounts.models import User
from cocreate.db.rows import find
from cocreate.db.transactions import restartable, slow
from cocreate.documents.actions import documents_of
from cocreate.documents.chapters.undo import regroup
from cocreate.documents.editing.saving import announce_document, locked, save_typing_in, write
from cocreate.documents.editing.versions import Author
from cocreate.documents.editing.word_goals import Effort
from cocreate.documents.models import Document, Draft, Regrouping, Version
from cocreate.errors import Conflict
from cocreate.projects.roles import Role, require_role
from cocreate.text.diff import Change, changes, splice
from cocreate.text.merge import merge
from cocreate.text.plain import clean_text


def find_version(user: User, version_id: UUID, *, role: Role | None = None) -> Version:
    version = find(
        Version.objects.filter(document__in=documents_of(user).filter(binned=False)), pk=version_id
    )
    if role:
        require_role(user, version.document.project_id, role)
    if not version.sealed and save_typing_in(version.document_id):
        version.refresh_from_db()
    return version


def _before(version: Version) -> Version | None:
    return version.document.versions.filter(number__lt=version.number).first()


def text_before(version: Version) -> str:
    earlier = _before(version)
    return earlier.text if earlier else ""


@transaction.atomic
def name_version(*, version: Version, name: str) -> Version:
    version.name = clean_text(" ".join(name.split()), what=_("The name"), limit=100)
    version.sealed = True
    version.save(update_fields=["name", "sealed"])
    announce_document(version.document)
    return version


@restartable
def restore_version(*, version: Version, author: Author) -> Document:
    reason = _("Restored version %(number)d") % {"number": version.number}
    # What an undo took from the day's count comes back with its version.
    effort = Effort.WRITING if version.undone else Effort.TAKING_BACK
    current = locked(version.document)
    return write(
        current, version.text, author=author, reason=reason, language=version.language, effort=effort
    )


@restartable
def undo_version(*, version: Version, author: Author) -> Document:
    """Take back what one version changed, and keep what was typed since.

    A paragraph in which the two collide stays as it is, since half an undo would garble it, and its undo goes on offer.
    """
    reason = _("Undid version %(number)d") % {"number": version.number}
    if record := Regrouping.objects.filter(version=version).first():
        return regroup(record=record, text=text_before(version), author=author, reason=reason, back=True)
    current = locked(version.document)
    earlier = _before(version)
    before, after = earlier.text if earlier else "", version.text
    if before == current.text or not Version.objects.filter(pk=version.pk, undone=False).update(undone=True):
        raise Conflict(_("That change is already undone. Any version can be restored under Versions."))
    text, partly, kept = _undone(before, after, current.text)
    language = earlier.language if earlier and earlier.language != version.language else ""
    write(
        current,
        text,
        author=author,
        reason=reason,
        language="" if kept else language,
        effort=Effort.TAKING_BACK,
    )
    _swap_basis(current, version)
    if kept:
        whole = {
            "base_text": partly,
            "start": 0,
            "end": len(partly),
            "sources": [partly],
            "finished": [before],
        }
        current.drafts.create(
            user=author.user, hold=Draft.Hold.UNDO, reason=reason, new_language=language, **whole
        )
        announce_document(current, "suggestion")
    return current


class Switched(NamedTuple):
    # The version that did it. None if the text was so already.
    version_id: UUID | None
    # False if a paragraph had to stay.
    is_whole: bool = True


@restartable
def switch_version(*, version: Version, last_switch: UUID | None, author: Author, back: bool) -> Switched:
    """Takes a version's change out of the present text, or puts it back. Raises `Conflict` if none of it can move.

    It reverses the `last_switch` if there was one, so that a paragraph that stayed then is not put in a second time.
    """
    reason = _("Undid version %(number)d") if back else _("Restored version %(number)d")
    reason %= {"number": version.number}
    if record := Regrouping.objects.filter(version=version).first():
        text, reason = (text_before(version), reason) if back else (version.text, version.reason)
        return Switched(_newest(regroup(record=record, text=text, author=author, reason=reason, back=back)))
    current = locked(version.document)
    last = current.versions.filter(pk=last_switch).first() if last_switch else None
    sides = [last or version, _before(last or version)]
    start, goal = sides if last or back else reversed(sides)
    old, new = (each.text if each else "" for each in (start, goal))
    # A whole text that someone has worked on is theirs. Without it, their additions would be scraps.
    is_all = not (old.strip() and new.strip()) and current.text not in (old, new)
    text, _partly, kept = (current.text, "", True) if is_all else _undone(new, old, current.text)
    if text == current.text:
        if kept:
            raise Conflict(_("“%(name)s” has been edited since.") % {"name": current.name})
        Version.objects.filter(pk=version.pk).update(undone=False)
        return Switched(None)
    language = goal.language if start and goal and start.language != goal.language and not kept else ""
    effort = Effort.TAKING_BACK if back else Effort.WRITING
    write(current, text, author=author, reason=reason, language=language, effort=effort)
    Version.objects.filter(pk=version.pk).update(undone=back)
    _swap_basis(current, version)
    return Switched(_newest(current), is_whole=not kept)


def _swap_basis(current: Document, version: Version) -> None:
    """Without its update a document is out of date again, and with it back it is not."""
    own = Version.objects.filter(pk=version.pk)
    if not current.is_empty and (other := own.values_list("other_basis", flat=True).get()):
        own.update(other_basis=current.basis)
        current.basis = other
        current.save(update_fields=["basis"])
        announce_document(current)


def _newest(document: Document) -> UUID:
    return document.versions.values_list("pk", flat=True)[0]


@slow
def _undone(before: str, after: str, current: str) -> tuple[str, str, bool]:
    """`current` and `after`, each without what can be taken back, and whether a paragraph had to stay."""
    if current == after:
        return before, before, False
    line_ends = [found.start() for found in re.finditer("\n", after)]

    def lines_of(change: Change) -> range:
        return range(bisect_left(line_ends, change.start), bisect_left(line_ends, change.end) + 1)

    overlaps = merge(after, before, current).overlaps
    kept = {line for overlap in overlaps for change in overlap.mine for line in lines_of(change)}
    partly = splice(after, [each for each in changes(after, before) if kept.isdisjoint(lines_of(each))])
    return merge(after, partly, current).text(keep="theirs"), partly, bool(kept)
