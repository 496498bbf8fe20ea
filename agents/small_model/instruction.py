"""One instruction for many documents on a small model, which picks from a list of the sentences of a short part."""

from agents.batches.edits import Edit, Edits, unwrapped
from agents.review.critique import Span
from cocreate.llm.chat_model import Model
from cocreate.llm.structured import TEXT, ask_in_background, list_of, object_schema, one_of
from cocreate.llm.tokens import sentences_of
from cocreate.text.prompts import prompt

LARGEST_PART = 500


async def find_edits(
    model: Model, system: str, instruction: str, name: str, text: str, part: Span
) -> list[Edit]:
    passage = unwrapped(text[slice(*part)]).strip()
    sentences = sentences_of(passage)
    task = prompt(__file__, "instruction", text=passage, instruction=instruction)
    edit = object_schema(find=one_of(sentences), replace=TEXT)
    schema = object_schema(edits=list_of(edit, most=len(sentences)))
    answer = await ask_in_background(model, system, task, shape=Edits, schema=schema)
    # It also gives an empty sentence where it means no change.
    return [each for each in answer.edits if each.replace.strip()]
