"""One instruction for many documents. Each is read in parts, and the model names the edits that a part needs."""

import asyncio
import math
from typing import Any

from agents.batches.edits import Edit, Edits, placed
from agents.batches.models import BatchItem
from agents.batches.steps import BatchContext, Save, Tokens, leave_suggestions
from agents.prompting.tags import tagged
from agents.review.critique import Span
from agents.small_model import instruction as guided
from cocreate.db.threads import in_db
from cocreate.db.transactions import slow
from cocreate.documents.feedback.anchors import PositionMap
from cocreate.documents.models import Document
from cocreate.llm.calls import too_long
from cocreate.llm.chat_model import Model
from cocreate.llm.errors import Fault, ModelError
from cocreate.llm.structured import TEXT, ask_in_background, list_of, object_schema
from cocreate.llm.tokens import estimate, head, pages, tail
from cocreate.text.diff import Change, changes
from cocreate.text.prompts import prompt

# In tokens. In a longer part, models overlook more of what there is to change.
LARGEST_PART, SMALLEST_PART = 4000, 100
# The tokens before a part that are shown with it, and those of the task's own wording.
LEAD_IN, WORDING = 100, 400
SCHEMA = object_schema(edits=list_of(object_schema(find=TEXT, before=TEXT, replace=TEXT)))


async def find_edits(
    model: Model, system: str, instruction: str, name: str, text: str, part: Span
) -> list[Edit]:
    lead_in = tail(text[: part.start], LEAD_IN).strip()
    shown = tagged("earlier_text", lead_in, note="already done") + "\n" if lead_in else ""
    note = "more follows" if text[part.end :].strip() else ""
    shown += tagged("document", text[slice(*part)].strip("\n"), name=name, note=note)
    task = prompt(__file__, "instruction", text=shown, instruction=instruction)
    return (await ask_in_background(model, system, task, shape=Edits, schema=SCHEMA)).edits


def _sizes(context: BatchContext, system: str) -> tuple[int, int]:
    """The tokens of a part, and of all else in its prompt. An answer may quote all of a part, and rewrite it."""
    model = context.model
    fixed = estimate(system + context.instruction) + LEAD_IN + WORDING
    largest = guided.LARGEST_PART if model.capabilities.needs_guidance else LARGEST_PART
    size = min(largest, model.output_limit // 2, (model.window - fixed) // 3)
    if size < SMALLEST_PART:
        raise too_long(model)
    return size, fixed


def estimate_tokens(context: BatchContext, document: Document) -> Tokens:
    if document.is_empty:
        return Tokens()
    size, fixed = _sizes(context, context.system_text(document))
    length = estimate(document.text)
    calls = math.ceil(length / size)
    return Tokens(length + calls * fixed, length // 5 + calls * 10)


def _part(text: str, start: int, size: int) -> Span:
    """It ends with a paragraph if it can, since a line of hard-wrapped text ends within a sentence."""
    part = (pages(text[start : start + 3 * size + 1], size) or [""])[0]
    if text[start + len(part) :].strip() and (gap := part.rfind("\n\n")) > len(part) // 2:
        part = part[: gap + 2]
    return Span(start, start + len(part))


def _read_so_far(state: dict[str, Any], text: str) -> int:
    """The writer may have typed, or accepted suggestions, since the last step."""
    if not state:
        return 0
    offset: int = state["offset"]
    shift = 0
    for change in changes(state["text"], text):
        if change.end > offset:
            return min(change.start, offset) + shift
        shift += len(change.text) - (change.end - change.start)
    return offset + shift


async def step(context: BatchContext, item: BatchItem, document: Document) -> Save:
    model, text = context.model, document.text
    system = await in_db(context.system_text, document)
    start, size = await asyncio.to_thread(_read_so_far, item.state, text), _sizes(context, system)[0]
    find = guided.find_edits if model.capabilities.needs_guidance else find_edits
    edits: list[Edit] = []
    while text[slice(*(part := _part(text, start, size)))].strip():
        try:
            edits = await find(model, system, context.instruction, document.name, text, part)
            break
        except ModelError as error:
            # The part needs more edits than one answer can hold.
            size = min(size, estimate(text[slice(*part)])) // 2
            if error.fault not in (Fault.CUT_OFF, Fault.TOO_LONG) or size < SMALLEST_PART:
                raise
    found, unplaced = await asyncio.to_thread(placed, edits, text, part)

    def save(item: BatchItem, current: Document) -> None:
        kept = found if current.text == text else _carried_over(found, text, current.text)
        reason = head(" ".join(context.instruction.split()), 100)
        leave_suggestions(item, current, [(each, None) for each in kept], reason=reason)
        item.left_out += unplaced + len(found) - len(kept)
        item.state = {"text": text, "offset": part.end}
        item.progress = part.end / len(text) if text[part.end :].strip() else 1

    return save


@slow
def _carried_over(found: list[Change], read: str, text: str) -> list[Change]:
    """Those whose passages the writer has left alone while the model read."""
    positions = PositionMap(read, text, changes(read, text))
    return [
        Change(now, now + end - start, new)
        for start, end, new in found
        if (now := positions.start_of(start, end)) is not None
    ]
