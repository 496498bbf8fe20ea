"""What the critic or the reader found in a document, kept as that mode's view, in its own words."""

import re

from pydantic import BaseModel

from cocreate.llm.chat_model import Model
from cocreate.llm.structured import list_of, one_of, picked
from cocreate.llm.tokens import head, sentences_of
from cocreate.text.prompts import prompt
from memory.model_calls import ask_json
from memory.small_model.secrets import names_secret

MOST = 2
# Shorter replies are acknowledgements, not reviews.
SHORTEST_REVIEW = 80


class Findings(BaseModel):
    findings: list[str]


async def findings_in(model: Model, reply: str) -> list[str]:
    """Sentences of the reply, picked from a list, so each is what the mode really said."""
    if len(reply.encode()) < SHORTEST_REVIEW:
        return []
    plain = re.sub(r"(?m)^[ \t]*(#+ .*|[-*+>] |\d+\. )|\*\*", "", head(reply, min(model.window // 8, 1500)))
    sentences = [each for each in sentences_of(plain) if len(each.encode()) > 20 and not names_secret(each)]
    if not sentences:
        return []
    answer = await ask_json(
        model,
        prompt(__file__, "findings"),
        "\n".join(sentences),
        Findings,
        cap=700,
        findings=list_of(one_of(sentences), most=MOST),
    )
    return list(dict.fromkeys(filter(None, (picked(each, sentences) for each in answer.findings))))[:MOST]
