"""The files that `eval_memory` reads. A case's fields tell which test it belongs to."""

import random
import re
from pathlib import Path
from typing import Any, Literal

from pydantic import AliasPath, BaseModel, Field, TypeAdapter, ValidationError, model_validator

from agents.evaluation.ifeval import CHECKS
from cocreate.errors import StartupError
from cocreate.text.cjk import is_chinese
from cocreate.text.plain import decode, describe_errors, with_lf


class ChangeCase(BaseModel):
    id: str
    existing: list[str]
    expect: Literal["add", "duplicate", "supersede", "retract", "nothing"]
    target: int | None = None

    @model_validator(mode="after")
    def _target_exists(self) -> "ChangeCase":
        if self.expect in ("supersede", "retract") and self.target not in range(len(self.existing)):
            raise ValueError("target is not an index of existing")
        return self


class SingleTurnCase(ChangeCase):
    lang: str
    kind: str
    user: str
    assistant: str = ""
    must_mention: list[str] = []


class CaseMessage(BaseModel):
    role: Literal["user", "assistant"]
    content: str


class MemoraCase(ChangeCase):
    conversation: list[CaseMessage]
    # For scoring only.
    operation_details: dict[str, Any] = {}


class Preference(BaseModel):
    instruction_id: str
    # Under its own name, mypy takes it for a function's keyword arguments.
    arguments: dict[str, Any] = Field(validation_alias=AliasPath("kwargs"))
    standing_preference: str
    later_task: str

    @model_validator(mode="after")
    def _can_be_checked(self) -> "Preference":
        if self.instruction_id not in CHECKS:
            raise ValueError(f"there is no check for {self.instruction_id}")
        try:
            CHECKS[self.instruction_id]("A text.", **self.arguments)
        except (TypeError, KeyError, AttributeError) as error:
            raise ValueError(f"kwargs do not suit {self.instruction_id}") from error
        return self


class PreferenceCase(BaseModel):
    key: int | str
    derived: Preference

    @property
    def id(self) -> str:
        return str(self.key)


class CaseTurn(BaseModel):
    mode: str = "assistant"
    user: str
    assistant: str = "OK."
    # What it settles. Without one, it holds nothing to keep.
    topic: str = ""
    changes: bool = False
    withdraws: bool = False


class LongHistoryCase(BaseModel):
    id: str
    turns: list[CaseTurn]


class ConversationCase(BaseModel):
    id: str
    kind: str
    lang: str
    existing: list[str]
    turns: list[CaseTurn]
    want: list[re.Pattern[str]]
    never: list[re.Pattern[str]] = []
    gone: list[int] = []
    most: int

    @model_validator(mode="after")
    def _gone_exist(self) -> "ConversationCase":
        if not set(self.gone) <= set(range(len(self.existing))):
            raise ValueError("gone is not a list of indexes of existing")
        return self


Case = SingleTurnCase | MemoraCase | PreferenceCase | LongHistoryCase | ConversationCase
SHAPES: dict[str, type[Case]] = {
    "derived": PreferenceCase,
    "want": ConversationCase,
    "turns": LongHistoryCase,
    "conversation": MemoraCase,
}


def read_cases(path: Path, *, sample: int | None, seed: int) -> list[Case]:
    try:
        lines = with_lf(decode(path.read_bytes())).split("\n")
    except (OSError, UnicodeError) as error:
        raise StartupError(f"Cannot read {path}: {getattr(error, 'strerror', error)}.") from error
    cases = [_case(line, f"{path}, line {number}") for number, line in enumerate(lines, 1) if line.strip()]
    if not cases:
        raise StartupError(f"{path} holds no case.")
    if len({case.id for case in cases}) < len(cases):
        raise StartupError(f"Two cases in {path} have the same id.")
    if sample is None:
        return cases
    # Shuffled whole, so that a larger sample goes on from a smaller one.
    random.Random(seed).shuffle(cases)
    return cases[:sample]


def _case(line: str, where: str) -> Case:
    try:
        fields = TypeAdapter(dict[str, Any]).validate_json(line)
        return next((shape for key, shape in SHAPES.items() if key in fields), SingleTurnCase).model_validate(
            fields
        )
    except ValidationError as error:
        raise StartupError(f"{where} is not a case: {describe_errors(error.errors())}") from error


def language_of(text: str) -> str:
    return "zh" if is_chinese(text) else "en"
