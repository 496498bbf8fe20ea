"""Updating a translation on a small model. It only translates, one paragraph at a time, and code picks the place."""

from collections.abc import Sequence

from pydantic import BaseModel

from agents.translation.paragraphs import Difference
from agents.translation.plan import Answer, ParagraphEdit, Plan
from cocreate.llm.chat_model import Model
from cocreate.llm.structured import TEXT, ask_in_background, object_schema
from cocreate.text.prompts import prompt


class Translated(BaseModel):
    translation: str


async def find_edits(
    model: Model, system: str, plan: Plan, chosen: Sequence[Difference], shown: Sequence[int], terms: str
) -> Answer:
    async def ask(name: str, **texts: str) -> str:
        task = prompt(__file__, name, terms=terms, language=plan.language, **texts).strip()
        schema = object_schema(translation=TEXT)
        return (await ask_in_background(model, system, task, shape=Translated, schema=schema)).translation

    [(old, new, at, is_moved)] = chosen
    now, after = "" if new is None else plan.new[new], plan.place_before(at)
    if old is None:
        return Answer(
            edits=[ParagraphEdit(action="insert", after=after, text=await ask("translate", now=now))]
        )
    start, end = place = plan.places[old]
    numbers = range(start + 1, end + 1)
    # A paragraph that also renders its neighbour cannot go or move whole.
    if not numbers or ((is_moved or not now) and plan.places.count(place) > 1):
        return Answer(edits=[], not_shown=True)
    edits = [ParagraphEdit(action="remove", paragraph=number) for number in numbers]
    if now.split() == plan.old[old].split():
        edits = [ParagraphEdit(action="move", paragraph=number, after=after) for number in numbers]
    elif now:
        translation = "\n\n".join(map(plan.paragraph, numbers))
        text = await ask("retranslate", was=plan.old[old], now=now, translation=translation)
        edits[0] = ParagraphEdit(
            action="move" if is_moved else "replace", paragraph=start + 1, after=after, text=text
        )
    return Answer(edits=edits)
