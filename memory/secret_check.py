"""Asking the model whether a memory that is added by hand holds a password, which no format gives away."""

import asyncio
import logging
from collections.abc import Sequence

from asgiref.sync import async_to_sync
from pydantic import BaseModel

from cocreate.accounts.models import User
from cocreate.llm.chat_model import Model
from cocreate.llm.errors import ModelError
from cocreate.llm.model_choice import chosen_model
from cocreate.llm.structured import INTEGER, list_of
from cocreate.llm.tokens import pages
from cocreate.llm.usage import charged_to
from cocreate.text.prompts import prompt
from memory.actions import clean_content, secret_refusal
from memory.model_calls import ask_json, by_number
from memory.secret_formats import codes_in
from memory.small_model import secrets as guided

logger = logging.getLogger(__name__)

# The writer waits for this.
SECONDS = 10.0


class Secrets(BaseModel):
    secrets: list[int]


async def find_secrets(model: Model, texts: Sequence[str]) -> list[str]:
    suspects = [text for text in texts if codes_in(text)]
    listed = "\n".join(f"{number}. {text}" for number, text in enumerate(suspects, 1))
    numbers: list[int] = []
    try:
        async with asyncio.timeout(SECONDS):
            for page in pages(listed, model.prompt_room // 2):
                instruction, fields = prompt(__file__, "secrets"), {"secrets": list_of(INTEGER)}
                answer = await ask_json(
                    model, instruction, page, Secrets, cap=500, background=False, **fields
                )
                numbers += answer.secrets
    except (ModelError, TimeoutError) as error:
        logger.warning("Memories were checked for secrets by their format alone: %r", error)
    return list(filter(None, (by_number(suspects, number) for number in numbers)))


def secrets_among(texts: Sequence[str], *, user: User) -> list[str]:
    """It may call the model, so no transaction must be open."""
    if not texts or not (model := chosen_model(small=True)):
        return []
    with charged_to(user_id=user.pk, project_id=None):
        find = guided.find_secrets if model.capabilities.needs_guidance else find_secrets
        return async_to_sync(find)(model, texts)


def refuse_secret(text: str | None, *, user: User) -> None:
    if text and secrets_among([clean_content(text)], user=user):
        raise secret_refusal()
