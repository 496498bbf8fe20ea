"""A creator profile's samples in prompts, and the description that the model writes from them."""

import re
from collections.abc import Sequence

from django.utils.translation import gettext as _

from cocreate.accounts.models import CreatorProfile, WritingSample
from cocreate.accounts.profiles import store_description
from cocreate.db.threads import in_db
from cocreate.errors import Refusal
from cocreate.llm.chat_model import Model
from cocreate.llm.errors import ModelError
from cocreate.llm.model_choice import require_model
from cocreate.llm.request import Request
from cocreate.llm.tokens import estimate, head
from cocreate.llm.usage import charged_to
from cocreate.text.prompts import prompt

SAMPLE_TAG = re.compile(r"<(?=/?\s*sample\b)", re.IGNORECASE)
SMALL_WINDOW = 8192
# In tokens. Every turn pays for the first, and only a description for the second.
MOST_IN_A_TURN = 30_000
MOST_TO_DESCRIBE = 100_000


class DescriptionFailed(Refusal):
    status = 502


def room_in_a_turn(window: int) -> int:
    return min(max(window // 24, (window - SMALL_WINDOW) // 6), MOST_IN_A_TURN)


def shares(texts: Sequence[str], tokens: int) -> list[str]:
    """As much of each text as an equal share holds. What a short one leaves over goes to the longer ones."""
    starts = list(texts)
    for done, at in enumerate(sorted(range(len(texts)), key=lambda at: estimate(texts[at]))):
        starts[at] = head(texts[at], tokens // (len(texts) - done))
        tokens -= estimate(starts[at])
    return starts


def tagged_samples(texts: Sequence[str], tokens: int) -> str:
    return "\n".join(
        f"<sample>\n{SAMPLE_TAG.sub('‹', start)}{'' if start == text else ' […]'}\n</sample>"
        for text, start in zip(texts, shares(texts, tokens), strict=True)
    )


def sample_texts(profile: CreatorProfile) -> list[str]:
    """The pasted passage, if there is one, and then those from documents and files."""
    return [*filter(None, [profile.sample]), *(each.text for each in profile.samples.all())]


def listed_samples(
    profile: CreatorProfile, model: Model | None
) -> list[tuple[WritingSample | None, int, int]]:
    """Each with its length, and how much of it a turn has room for. None stands for the pasted passage."""
    samples: list[WritingSample | None] = [*([None] if profile.sample else []), *profile.samples.all()]
    texts = [each.text if each else profile.sample for each in samples]
    shown = shares(texts, room_in_a_turn(model.window)) if model else texts
    return list(zip(samples, map(len, texts), map(len, shown), strict=True))


async def describe_voice(profile: CreatorProfile) -> CreatorProfile:
    # The server comes up without LangChain.
    from langchain_core.messages import HumanMessage, SystemMessage

    from cocreate.llm.calls import ask

    if not (texts := await in_db(sample_texts, profile)):
        raise Refusal(_("Add a sample of your writing first."))
    instruction = prompt(__file__, "voice")
    try:
        model = await in_db(require_model)
        room = min((model.prompt_room - estimate(instruction)) * 9 // 10, MOST_TO_DESCRIBE)
        messages = [SystemMessage(instruction), HumanMessage(tagged_samples(texts, room))]
        with charged_to(user_id=profile.user_id, project_id=None):
            answer = await ask(model, Request(messages, cap=1500))
    except ModelError as error:
        raise DescriptionFailed(str(error)) from error
    if not answer.text.strip():
        raise DescriptionFailed(_("The model gave no description. Try again."))
    return await in_db(store_description, profile, answer.text)
