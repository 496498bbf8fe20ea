"""One instruction for many documents on a small model, which picks from a list of the sentences of a short part."""

from pydantic import BaseModel

from agents.batches.edits import Edit, unwrapped
from agents.batches.steps import messages_of
from agents.review.critique import Span
from cocreate.llm.chat_model import Model
from cocreate.llm.request import Request
from cocreate.llm.structured import TEXT, ask_for_json, list_of, object_schema, one_of
from cocreate.llm.tokens import sentences_of
from cocreate.text.prompts import prompt

LARGEST_PART = 500


class Answer(BaseModel):
    edits: list[Edit]


async def find_edits(
    model: Model, system: str, instruction: str, name: str, text: str, part: Span
) -> list[Edit]:
    passage = unwrapped(text[slice(*part)]).strip()
    sentences = sentences_of(passage)
    task = prompt(__file__, "instruction", text=passage, instruction=instruction)
    edit = object_schema(find=one_of(sentences), replace=TEXT)
    answer = await ask_for_json(
        model,
        Request(messages_of(system, task), background=True),
        shape=Answer,
        schema=object_schema(edits=list_of(edit, most=len(sentences))),
    )
    # It also gives an empty sentence where it means no change.
    return [each for each in answer.edits if each.replace.strip()]
