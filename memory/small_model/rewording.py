"""Bringing one sentence into line with a memory."""

from pydantic import BaseModel

from cocreate.llm.chat_model import Model
from cocreate.llm.tokens import estimate
from cocreate.text.prompts import prompt
from memory.model_calls import ask_json
from memory.small_model.terms import same_script


class Rewording(BaseModel):
    keeps_to_it: bool
    sentence: str = ""


async def mended(model: Model, sentence: str, *, note: str) -> str:
    """Empty if the sentence needs no change, or the model's is unusable."""
    answer = await ask_json(
        model,
        prompt(__file__, "mend"),
        f"Note: {note}\nSentence: {sentence}",
        Rewording,
        cap=100 + 3 * estimate(sentence),
        keeps_to_it={"type": "boolean"},
        sentence={"type": "string"},
    )
    new = answer.sentence.strip()
    return "" if answer.keeps_to_it or new == sentence or not same_script(new, sentence) else new
