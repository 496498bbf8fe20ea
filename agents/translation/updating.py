"""Bringing a translation up to date: the paragraphs that changed in its original are offered again, as suggestions.

Code finds what changed and guesses where that is in the translation. The model is shown the paragraphs around the
guess, and says which they are.
"""

import asyncio
from collections.abc import Sequence
from uuid import UUID

from django.db.models import QuerySet
from django.utils.translation import gettext as _

from agents.batches.models import Batch, BatchItem
from agents.batches.steps import BatchContext, Save, Tokens, leave_suggestions
from agents.prompting.tags import tagged
from agents.small_model import translation as guided
from agents.translation.links import is_behind, translation_of
from agents.translation.paragraphs import (
    Difference,
    aligned,
    changes_by_paragraph,
    differences,
    paragraphs_of,
)
from agents.translation.plan import Answer, Plan
from agents.translation.terms import terms_for
from agents.writing.source_material import text_with
from cocreate.db.threads import in_db
from cocreate.db.transactions import restartable, slow
from cocreate.documents.editing.saving import announce_document, locked
from cocreate.documents.editing.versions import seal_newest
from cocreate.documents.feedback.suggestions import open_suggestions
from cocreate.documents.models import Document, Suggestion, digest_of
from cocreate.errors import Refusal
from cocreate.llm.calls import too_long
from cocreate.llm.chat_model import Model
from cocreate.llm.structured import (
    INTEGER,
    TEXT,
    ask_in_background,
    list_of,
    object_schema,
    one_of,
)
from cocreate.llm.tokens import estimate
from cocreate.text.diff import Change, splice
from cocreate.text.merge import merge
from cocreate.text.prompts import prompt

MOST_AT_ONCE = 12
# The paragraphs that are shown on each side of the guess: the first number of these for which there is room.
MARGINS, WIDER_MARGINS = (3, 1, 0), (200, 60, 20, 8, 5)
WORDING = 700
SCHEMA = object_schema(
    edits=list_of(
        object_schema(
            action=one_of(["replace", "remove", "insert", "move"]),
            paragraph=INTEGER,
            after=INTEGER,
            text=TEXT,
        )
    ),
    not_shown={"type": "boolean"},
)


async def find_edits(
    model: Model, system: str, plan: Plan, chosen: Sequence[Difference], shown: Sequence[int], terms: str
) -> Answer:
    task = prompt(__file__, "update", terms=terms, texts=_texts(plan, chosen, shown), language=plan.language)
    return await ask_in_background(model, system, task.strip(), shape=Answer, schema=SCHEMA)


def _texts(plan: Plan, chosen: Sequence[Difference], shown: Sequence[int]) -> str:
    """The original with its changes marked, and the translation with its paragraphs numbered."""
    arriving: dict[int, list[str]] = {}
    marked: dict[int, str] = {}
    for number, (old, new, at, is_moved) in enumerate(chosen, 1):
        was, now = "" if old is None else plan.old[old], "" if new is None else plan.new[new]
        if old is None or is_moved:
            tag = tagged("moved_here", now, move=number) if is_moved else tagged("added", now)
            arriving.setdefault(at, []).append(tag)
        if old is not None and is_moved:
            marked[old] = tagged("moved_away", was, move=number)
        elif old is not None:
            marked[old] = f"{tagged('was', was)}\n{tagged('now', now)}" if now else tagged("removed", was)
    near = {at + step for at in marked for step in (-1, 0, 1)} | {
        at - step for at in arriving for step in (0, 1)
    }
    original = {
        at + 1: "\n\n".join(
            [*arriving.get(at, []), *([marked.get(at, plan.old[at])] if at < len(plan.old) else [])]
        )
        for at in sorted(near)
        if 0 <= at <= len(plan.old)
    }
    translation = {number: f"[{number}] {plan.paragraph(number) or '(removed)'}" for number in shown}
    return "\n".join(
        [
            tagged("original", _with_omissions(original, len(plan.old))),
            tagged("translation", _with_omissions(translation, len(plan.translated))),
        ]
    )


def _with_omissions(paragraphs: dict[int, str], count: int) -> str:
    parts = [
        text if number == 1 or number - 1 in paragraphs else f"[…]\n\n{text}"
        for number, text in paragraphs.items()
    ]
    return "\n\n".join(filter(None, [*parts, "[…]" if max(paragraphs, default=0) < count else ""]))


def _room_for_terms(model: Model) -> int:
    return min(model.window // 8, 3000)


def _answer_size(plan: Plan, chosen: Sequence[Difference]) -> int:
    """A translation can take twice the tokens of its original, and one paragraph of it may stand for several."""
    edited = {at for each in chosen if each.old is not None for at in range(*plan.places[each.old])}
    added = "".join(plan.new[each.new] for each in chosen if each.new is not None)
    rendered = "".join(plan.translated[at] for at in edited)
    return max(estimate(rendered), 2 * estimate(added)) + 40 * len(chosen)


def _fitting(
    model: Model, system: str, plan: Plan, chosen: Sequence[Difference], margins: Sequence[int]
) -> list[int] | None:
    """The paragraphs of the translation to show."""
    answer = _answer_size(plan, chosen)
    room = min(model.window - estimate(system) - WORDING - _room_for_terms(model) - answer, 30_000)
    for margin in margins if answer <= model.output_limit or len(chosen) == 1 else []:
        if estimate(_texts(plan, chosen, shown := plan.numbers_near(chosen, margin))) <= room:
            return shown
    return None


def _next_call(model: Model, system: str, plan: Plan, done: int) -> tuple[list[Difference], list[int]]:
    most = 1 if model.capabilities.needs_guidance else MOST_AT_ONCE
    for count in range(min(most, len(plan.differences) - done), 0, -1):
        chosen = plan.differences[done : done + count]
        if (shown := _fitting(model, system, plan, chosen, MARGINS[: 1 if count > 1 else None])) is not None:
            return chosen, shown
    raise too_long(model)


def _offered(document: Document) -> QuerySet[Suggestion]:
    """By earlier updates."""
    return open_suggestions(document).filter(batch_items__batch__kind=Batch.Kind.TRANSLATION).distinct()


def _basis(document: Document, original: Document) -> str:
    digest: str = document.basis.get("digests", {}).get(str(original.pk), "")
    return digest


def _plan(document: Document, original: Document, language: str, offered: Sequence[Suggestion]) -> Plan:
    if (was := text_with(_basis(document, original), original)) is None:
        message = _(
            "The text from which “%(name)s” was translated is no longer among the original's versions."
        )
        raise Refusal(message % {"name": document.name})
    text = splice(document.text, [Change(each.start, each.end, each.new) for each in offered])
    old = paragraphs_of(was)
    found = differences(old, paragraphs_of(original.text))
    places = aligned(old, paragraphs_of(text)) if found else []
    return Plan(
        language=language,
        was=was,
        now=original.text,
        read=document.text,
        text=text,
        differences=found,
        places=places,
    )


def estimate_tokens(context: BatchContext, document: Document) -> Tokens:
    if not ((link := translation_of(document)) and is_behind(document, link.original)):
        return Tokens()
    model, system = context.model, context.system_text(document)
    plan = _plan(document, link.original, link.language, list(_offered(document)))
    # At least one token, or a translation whose original was only wrapped anew would stay out of date.
    done, read, written = 0, 1, 0
    while done < len(plan.differences):
        chosen, shown = _next_call(model, system, plan, done)
        terms = min(_room_for_terms(model), estimate(plan.was + plan.text))
        read += estimate(system + _texts(plan, chosen, shown)) + WORDING + terms
        written += _answer_size(plan, chosen)
        done += len(chosen)
    return Tokens(read, written)


@restartable
def _with_offered(document: Document) -> tuple[Document, list[Suggestion]]:
    """Together, since typing moves the suggestions."""
    return locked(document), list(_offered(document))


@restartable
def _sealed(original: Document) -> Document:
    """The next update will look for this text among its versions."""
    seal_newest(current := locked(original))
    return current


def _load(item: BatchItem, document: Document) -> tuple[Plan, Document]:
    """A stored plan is void once the translation has been brought up to date in another way."""
    if not (link := translation_of(document)):
        raise Refusal(_("“%(name)s” is no longer linked to an original.") % {"name": document.name})
    if item.state and digest_of(item.state["was"]) == _basis(document, link.original):
        return Plan.model_validate(item.state), link.original
    original, (document, offered) = _sealed(link.original), _with_offered(document)
    return _plan(document, original, link.language, offered), original


async def step(context: BatchContext, item: BatchItem, document: Document) -> Save:
    plan, original = await in_db(_load, item, document)
    if plan.done < len(plan.differences):
        await _translate(context, document, plan)

    def save(item: BatchItem, current: Document) -> None:
        item.state = plan.model_dump(mode="json")
        item.progress = plan.done / len(plan.differences) if plan.differences else 1
        if item.progress == 1:
            _offer(item, current, original, plan)

    return save


async def _translate(context: BatchContext, document: Document, plan: Plan) -> None:
    model, system = context.model, await in_db(context.system_text, document)
    chosen, shown = await asyncio.to_thread(_next_call, model, system, plan, plan.done)
    passage = "\n".join(plan.new[each.new] for each in chosen if each.new is not None)
    terms = await in_db(terms_for, document, plan, passage, besides=shown, tokens=_room_for_terms(model))
    find = guided.find_edits if model.capabilities.needs_guidance else find_edits
    answer = await find(model, system, plan, chosen, shown, terms)
    wider = _fitting(model, system, plan, chosen, WIDER_MARGINS) if answer.not_shown else None
    if wider and len(wider) > len(shown):
        shown, answer = wider, await find(model, system, plan, chosen, wider, terms)
    for edit in answer.edits:
        plan.apply(edit, shown)
    plan.unplaced += answer.not_shown
    plan.done += len(chosen)


def _offer(item: BatchItem, document: Document, original: Document, plan: Plan) -> None:
    """If a change was left out, the translation stays out of date, so that it is not forgotten."""
    found, overlaps = _suggested(plan.read, plan.wanted(), document.text)
    if plan.replaced or plan.inserted:
        Suggestion.objects.filter(pk__in=_offered(document).values("pk")).update(
            status=Suggestion.Status.STALE
        )
        reason = _("Follows a change in “%(name)s”") % {"name": original.name}
        leave_suggestions(item, document, found, reason=reason)
    item.left_out = plan.unplaced + overlaps
    if not (item.left_out or document.is_empty):
        document.basis["digests"][str(original.pk)] = digest_of(plan.now)
        document.save(update_fields=["basis"])
    announce_document(document)


@slow
def _suggested(read: str, wanted: str, text: str) -> tuple[list[tuple[Change, UUID | None]], int]:
    """What the translator has typed meanwhile stays. Also gives the number of changes that gave way to that."""
    merged = merge(read, wanted, text)
    return changes_by_paragraph(text, merged.text(keep="theirs")), len(merged.overlaps)
