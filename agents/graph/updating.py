"""What “Update it” shows the model: the changes to a document's brief and sources since it was written."""

import re
from bisect import bisect_right
from dataclasses import dataclass
from typing import Any

from agents.graph.plan import shown_whole
from agents.prompt_tags import tagged
from cocreate.documents.models import Document, digest_of
from cocreate.documents.planning.briefs import follow_outline, lag_of
from cocreate.llm.chat_model import Model
from cocreate.llm.tokens import estimate
from cocreate.text.diff import Change, changes, splice
from cocreate.text.prompts import prompt

# The characters of its paragraph that are shown on each side of a change.
MARGIN = 300
HEADING = re.compile(r"^#+ (.*)", re.MULTILINE)


@dataclass(frozen=True)
class Update:
    # For the prompt. What the plan shows whole needs no place in it.
    changes: str
    # The document's basis afterwards. It moves on only where the model is shown what is new.
    basis: dict[str, Any]
    # The names of what has changed in a way that cannot be shown.
    unseen: list[str]


def update_of(document: Document, model: Model) -> Update:
    """Slow for a long source, so not for a write transaction."""
    follow_outline(document)
    old, basis, lag = document.basis, document.present_basis(), lag_of(document)
    whole = shown_whole(document, model)
    for binned in map(str, document.builds_on.filter(binned=True).values_list("pk", flat=True)):
        basis["digests"][binned] = old.get("digests", {}).get(binned, basis["digests"][binned])
    room, shown, unseen = min(model.window // 6, 60_000), [], []

    def show(name: str, before: str | None, now: str) -> bool:
        nonlocal room
        if before is None or estimate(text := tagged("changes", _described(before, now), to=name)) > room:
            return False
        shown.append(text)
        room -= estimate(text)
        return True

    if lag.brief and document not in whole and not show("the brief", old["brief"], document.brief):
        basis["brief"] = old["brief"]
        unseen.append(document.name)
    for source in lag.sources:
        digest = old["digests"][str(source.pk)]
        if source not in whole and not show(source.name, _text_with(digest, source), source.text):
            basis["digests"][str(source.pk)] = digest
            unseen.append(source.name)
    return Update("\n".join([prompt(__file__, "changes"), *shown]) if shown else "", basis, unseen)


def _text_with(digest: str, source: Document) -> str | None:
    texts = source.versions.values_list("text", flat=True).iterator(5)
    return next((text for text in texts if digest_of(text) == digest), None) if digest else ""


def _described(old: str, new: str) -> str:
    passages: list[tuple[int, int, list[Change]]] = []
    for change in changes(old, new):
        least = max(change.start - MARGIN, 0)
        start = old.rfind("\n", least, change.start) + 1 or least
        end = change.end + len(old[change.end : change.end + MARGIN].partition("\n")[0])
        edits: list[Change] = []
        if passages and start <= passages[-1][1]:
            start, _, edits = passages.pop()
        edits.append(Change(change.start - start, change.end - start, change.text))
        passages.append((start, end, edits))
    headings = {0: "", **{found.start(): found[1][:100] for found in HEADING.finditer(old)}}
    places = list(headings)
    return "\n".join(
        tagged("was", old[start:end], under=headings[places[bisect_right(places, start) - 1]])
        + f"\n{tagged('now', splice(old[start:end], edits))}"
        for start, end, edits in passages
    )
