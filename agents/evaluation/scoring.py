"""Runs a case, scores the state that it ends in, and reports the totals."""

import re
import sys
from collections import Counter
from itertools import zip_longest
from typing import Any

from pydantic import BaseModel

from agents.evaluation.cases import (
    Case,
    ChangeCase,
    ConversationCase,
    LongHistoryCase,
    MemoraCase,
    PreferenceCase,
    SingleTurnCase,
    language_of,
)
from agents.evaluation.ifeval import CHECKS
from agents.evaluation.sandbox import open_sandbox
from memory.models import MemoryItem

LONGEST = {"en": 160, "zh": 60}


class Result(BaseModel):
    id: str
    kind: str
    language: str
    # Counts that the report adds up, in the order of its columns.
    counts: dict[str, int]
    # What the product made, for a person to read.
    made: dict[str, Any]


async def run_case(case: Case, earlier: list[Result]) -> Result:
    if isinstance(case, PreferenceCase):
        return await _run_preference(case, earlier)
    if isinstance(case, LongHistoryCase):
        return await _run_history(case)
    async with open_sandbox() as sandbox:
        await sandbox.given(case.existing)
        for words, reply in _turns(case):
            await sandbox.tell(words, reply=reply)
        end = [memory.content for memory in await sandbox.active()]
    if isinstance(case, ConversationCase):
        return _score_conversation(case, end)
    if isinstance(case, MemoraCase):
        item = case.operation_details.get("item")
        mentions = [item] if isinstance(item, str) else []
        return _end_state(case, end, kind=case.expect, language="en", mentions=mentions)
    return _end_state(case, end, kind=case.kind, language=case.lang, mentions=case.must_mention)


def _turns(case: SingleTurnCase | MemoraCase | ConversationCase) -> list[tuple[str, str]]:
    if isinstance(case, ConversationCase):
        return [(turn.user, turn.assistant) for turn in case.turns]
    if isinstance(case, SingleTurnCase):
        return [(case.user, case.assistant)]
    return [
        (said.content, answer.content if answer and answer.role == "assistant" else "")
        for said, answer in zip_longest(case.conversation, case.conversation[1:])
        if said.role == "user"
    ]


def _end_state(case: ChangeCase, end: list[str], *, kind: str, language: str, mentions: list[str]) -> Result:
    new = [each for each in end if each not in case.existing]
    gone = [each for each in case.existing if each not in end]
    should_go = [case.existing[case.target or 0]] if case.expect in ("supersede", "retract") else []
    tidy = len(new) <= 2 and all(
        language_of(each) == language and len(each) <= LONGEST.get(language, 160) for each in new
    )
    if case.expect in ("add", "supersede"):
        says_it = any(all(word.casefold() in each.casefold() for word in mentions) for each in new)
    else:
        says_it = case.expect == "retract" or not new
    counts = {
        "cases": 1,
        "right": gone == should_go and tidy and says_it,
        "wrongly lost": len(set(gone) - set(should_go)),
        "doing nothing": case.expect in ("nothing", "duplicate"),
    }
    return Result(id=case.id, kind=kind, language=language, counts=counts, made={"new": new, "gone": gone})


def _score_conversation(case: ConversationCase, end: list[str]) -> Result:
    new = [each for each in end if each not in case.existing]
    gone = [each for each in case.existing if each not in end]
    should_go = {case.existing[index] for index in case.gone}

    def is_said(pattern: re.Pattern[str]) -> bool:
        return any(re.search(pattern.pattern, each, re.IGNORECASE) for each in new)

    says_it = all(map(is_said, case.want)) and not any(map(is_said, case.never))
    counts = {
        "cases": 1,
        "right": says_it and set(gone) == should_go and len(new) <= case.most,
        "wrongly lost": len(set(gone) - should_go),
        "doing nothing": not case.want and not should_go,
    }
    return Result(
        id=case.id, kind=case.kind, language=case.lang, counts=counts, made={"new": new, "gone": gone}
    )


async def _run_preference(case: PreferenceCase, earlier: list[Result]) -> Result:
    asked = case.derived
    async with open_sandbox() as sandbox:
        await sandbox.tell(asked.standing_preference, mode="strategist")
        memories = [memory.content for memory in await sandbox.active()]
        texts = {"from memory": await sandbox.write(asked.later_task)}
    async with open_sandbox() as sandbox:
        texts["in the request"] = await sandbox.write(f"{asked.later_task}\n\n{asked.standing_preference}")
    # Without memory the prompt depends on the task alone, so cases that share a task share that text.
    same_task = (each.made["memory off"] for each in earlier if each.made.get("task") == asked.later_task)
    async with open_sandbox() as sandbox:
        texts["memory off"] = next(same_task, "") or await sandbox.write(asked.later_task)
    obeyed = {
        arm: bool(text) and CHECKS[asked.instruction_id](text, **asked.arguments)
        for arm, text in texts.items()
    }
    return Result(
        id=case.id,
        kind=asked.instruction_id,
        language=language_of(asked.later_task),
        counts={"cases": 1, **obeyed},
        made={"task": asked.later_task, "memories": memories, **texts},
    )


async def _run_history(case: LongHistoryCase) -> Result:
    async with open_sandbox() as sandbox:
        numbers = {}
        for number, turn in enumerate(case.turns):
            print(f"  turn {number + 1} of {len(case.turns)}", file=sys.stderr, flush=True)
            numbers[(await sandbox.tell(turn.user, reply=turn.assistant, mode=turn.mode)).pk] = number
        sources = {
            memory: numbers[memory.message_id] for memory in await sandbox.active() if memory.message_id
        }
    return _score_history(case, sources)


def _score_history(case: LongHistoryCase, sources: dict[MemoryItem, int]) -> Result:
    """Each memory is judged by the turn that it came from, so no model marks its own work."""
    last_change = {turn.topic: number for number, turn in enumerate(case.turns) if turn.changes}
    withdrawn = {topic for topic, number in last_change.items() if case.turns[number].withdraws}
    made: dict[str, list[str]] = {"true": [], "contradicted": [], "junk": []}
    covered: set[str] = set()
    for memory, number in sources.items():
        topic = case.turns[number].topic
        if topic and number < last_change.get(topic, 0):
            made["contradicted"].append(memory.content)
        elif not topic or topic in covered | withdrawn:
            made["junk"].append(memory.content)
        else:
            made["true"].append(memory.content)
            covered.add(topic)
    made["missing"] = sorted({turn.topic for turn in case.turns if turn.topic} - covered - withdrawn)
    counts = {
        "turns": len(case.turns),
        "changes of mind": sum(turn.changes for turn in case.turns),
        "active": len(sources),
        **{name: len(made[name]) for name in ("contradicted", "junk", "missing")},
    }
    languages = "+".join(sorted({language_of(turn.user) for turn in case.turns}))
    return Result(id=case.id, kind="life", language=languages, counts=counts, made=made)


def report(results: list[Result]) -> str:
    """A table of the counts by kind, by language and in all."""
    columns = list(dict.fromkeys(name for result in results for name in result.counts))
    groups: dict[str, Counter[str]] = {}
    for result in sorted(results, key=lambda each: each.kind):
        groups.setdefault(result.kind, Counter()).update(result.counts)
    for result in sorted(results, key=lambda each: each.language):
        groups.setdefault(f"language: {result.language}", Counter()).update(result.counts)
    for result in results:
        groups.setdefault("all", Counter()).update(result.counts)
    width = max(map(len, groups))
    lines = ["  ".join([" " * width, *columns])]
    for name, counts in groups.items():
        lines.append(
            "  ".join([name.ljust(width), *(str(counts[each]).rjust(len(each)) for each in columns)])
        )
    if asked := groups["all"]["in the request"]:
        lines.append(
            f"From memory, obeyed {groups['all']['from memory'] / asked:.2f} times as often as in the request."
        )
    return "\n".join(lines)
