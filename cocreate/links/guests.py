"""What a guest does through a link: comment, suggest and withdraw. An `@` in their words names nobody."""

import re
from datetime import timedelta
from uuid import UUID

from django.db import transaction
from django.db.models import Count, QuerySet, Sum
from django.db.models.functions import Length
from django.utils.translation import gettext as _

from cocreate.accounts.rate_limits import RateLimit
from cocreate.db.rows import find, next_number
from cocreate.db.transactions import restartable, slow
from cocreate.documents.editing.saving import announce_document, locked
from cocreate.documents.feedback.mentions import add_to_inbox
from cocreate.documents.feedback.suggestions import add_suggestions, no_longer_open, open_suggestions
from cocreate.documents.models import Comment, Notification, Suggestion
from cocreate.errors import Forbidden, Refusal
from cocreate.links.actions import working_links
from cocreate.links.models import Contribution, Link
from cocreate.links.rendering import Page, page_of
from cocreate.links.rewording import rewording
from cocreate.links.selections import Selection, changed_meanwhile, place_on, shown_place, source_range
from cocreate.server.events import announce, user_group
from cocreate.text.diff import Change, changes, moved
from cocreate.text.plain import clean_line, clean_text

LONGEST_NAME, LONGEST_TEXT = 40, 5000
A_MINUTE_FROM_ONE_ADDRESS, AN_HOUR_THROUGH_ONE_LINK = 20, 300
# Of all of a document's guests together, apart from the members' own room.
MOST_OPEN, MOST_CHARACTERS = 500, 500_000
# These could turn the mark after a name around, or hide it.
UNSEEN = re.compile("[\x00-\x08\x0e-\x1b\x7f-\x9f\u061c\u200b\u200e\u200f\u202a-\u202e\u2060-\u2069\ufeff]")


def count_request(link: Link, address: str) -> None:
    """Outside the request's own transaction, so that one which is refused counts too."""
    if link.role != Link.Role.COMMENT:
        raise Forbidden(_("This link is for reading only."))
    RateLimit(f"guest from {address}", A_MINUTE_FROM_ONE_ADDRESS).hit(_("That is too much at once."))
    RateLimit(f"guests of {link.pk}", AN_HOUR_THROUGH_ONE_LINK, timedelta(hours=1)).hit(
        _("Too much has been sent through this link in the last hour.")
    )


def contributions_of(link: Link, guest: str) -> QuerySet[Contribution]:
    return link.contributions.filter(guest=guest).select_related("comment", "suggestion")


def passage_of(own: Contribution, page: Page) -> tuple[int, int] | None:
    """Where it now is in the page's text, by the members' copy, which follows the writer's changes."""
    if own.comment and own.comment.is_placed:
        return shown_place(page, own.comment.start), shown_place(page, own.comment.end)
    if own.suggestion and own.suggestion.status == Suggestion.Status.OPEN:
        start, end = shown_place(page, own.suggestion.start), shown_place(page, own.suggestion.end)
        # That holds only the words that change.
        found = page.text.find(own.quote, max(end - len(own.quote), 0), start + len(own.quote))
        return (found, found + len(own.quote)) if found >= 0 else (start, end)
    return None


class ContributionIn(Selection):
    """A comment or, with a `wording` for the selection, a suggestion whose reason is `text`."""

    name: str
    text: str = ""
    wording: str | None = None


def contribute(*, link: Link, guest: str, sent: ContributionIn) -> None:
    name = clean_line(UNSEEN.sub("", sent.name), what=_("Your name"), limit=LONGEST_NAME)
    text = clean_text(sent.text, what=_("The comment"), limit=LONGEST_TEXT).strip()
    quote = clean_text(sent.quote, what=_("The passage"), limit=LONGEST_TEXT)
    if not quote.strip():
        raise Refusal(_("Select the passage that the comment is about."))
    if (wording := sent.wording) is not None:
        wording = clean_text(wording, what=_("The new wording"), limit=LONGEST_TEXT)
    elif not text:
        raise Refusal(_("%(what)s is empty.") % {"what": _("The comment")})
    page = page_of(link.document)
    start = place_on(page, sent)
    end = start + len(sent.quote)
    if wording is None:
        edit = Change(*source_range(page, start, end), "")
    else:
        edit = rewording(page, start, end, wording)
    about = {"guest": guest, "start": sent.start, "quote": quote, "wording": wording, "text": text}
    _store(link, page, edit, name, about)


@restartable
def _store(link: Link, page: Page, edit: Change, name: str, about: dict[str, object]) -> None:
    document = locked(link.document)
    find(working_links(), pk=link.pk)
    # Sent again because the answer was lost.
    if link.contributions.filter(**about).exclude(suggestion__status=Suggestion.Status.STALE).exists():
        return
    made, old = Contribution(link=link, **about), page.source[edit.start : edit.end]
    start = _start_in(document.text, page, edit)
    author = {"by_guest": True, "author_name": name}
    if made.wording is None:
        _require_room(document.comments.filter(resolved=False), ["quote", "text"], old + made.text)
        number = next_number(document.comments.all(), "number")
        place = {"start": start, "end": start + len(old), "quote": old}
        made.comment = document.comments.create(number=number, text=made.text, **place, **author)
        announce_document(document, "comment")
    else:
        _require_room(open_suggestions(document), ["old", "new", "reason"], old + edit.text + made.text)
        made.suggestion = Suggestion(
            start=start, old=old, new=edit.text, reason=made.text, by_person=True, **author
        )
        add_suggestions(document, [made.suggestion])
    made.save()
    add_to_inbox(link.maker, comment=made.comment, suggestion=made.suggestion)


def _start_in(text: str, page: Page, edit: Change) -> int:
    """Keys may have come in since the page was rendered a moment ago."""
    if text[page.offset :] == page.source:
        return page.offset + edit.start
    start = moved(edit.start, edit.end, slow(changes)(page.source, text))
    if start is None:
        raise changed_meanwhile()
    return start


def _require_room(rows: QuerySet[Comment] | QuerySet[Suggestion], fields: list[str], added: str) -> None:
    lengths = {f"{field}_length": Sum(Length(field), default=0) for field in fields}
    used = rows.filter(by_guest=True).aggregate(count=Count("pk"), **lengths)
    if used.pop("count") >= MOST_OPEN or sum(used.values()) + len(added) > MOST_CHARACTERS:
        raise Refusal(
            _("This document has no room for more from guests. Ask its owner to go through what is there.")
        )


@transaction.atomic
def withdraw(*, link: Link, guest: str, contribution_id: UUID) -> None:
    document = locked(link.document)
    own = find(contributions_of(link, guest), pk=contribution_id)
    if not own.can_be_withdrawn:
        raise no_longer_open()
    if own.suggestion:
        own.suggestion.delete()
    elif own.comment:
        _withdraw_comment(own.comment)
        own.delete()
    announce_document(document, "suggestion" if own.suggestion_id else "comment")
    announce(user_group(link.maker.user_id), {"type": "notification"})


def _withdraw_comment(comment: Comment) -> None:
    """The members' replies are theirs, and stay."""
    if comment.replies.exists():
        Comment.objects.filter(pk=comment.pk).update(text=_("This comment was withdrawn."))
        Notification.objects.filter(comment=comment).delete()
    else:
        comment.delete()
