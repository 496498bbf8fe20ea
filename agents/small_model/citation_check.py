"""Check citations on a small model, which picks its quotation from a list of the sentences of a short part."""

from collections.abc import Sequence
from typing import Literal

from pydantic import BaseModel

from agents.batches.edits import unwrapped
from agents.prompting.tags import tagged
from agents.research.claims import Claim, Judgement
from cocreate.llm.chat_model import Model
from cocreate.llm.structured import ask_in_background, object_schema, one_of
from cocreate.llm.tokens import sentences_of
from cocreate.text.prompts import prompt

# A processor would take an hour to read a long source for one sentence, so it reads only the likeliest parts.
LARGEST_PART, MOST_PARTS = 700, 3


class Answer(BaseModel):
    closest: str
    verdict: Literal["supported", "contradicted", "unsupported"]


async def judge(model: Model, claims: Sequence[Claim], title: str, text: str) -> list[Judgement]:
    [claim], text = claims, unwrapped(text)
    task = prompt(__file__, "citation", source=tagged("source", text), sentence=claim.sentence)
    schema = object_schema(
        closest=one_of(sentences_of(text) or [""]),
        verdict=one_of(["supported", "contradicted", "unsupported"]),
    )
    answer = await ask_in_background(
        model, prompt(__file__, "citation.system"), task, shape=Answer, schema=schema
    )
    return [Judgement(sentence=1, quotations=[answer.closest], verdict=answer.verdict)]
