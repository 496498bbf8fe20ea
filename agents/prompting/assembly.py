"""The one place where prompts are assembled, so that whatever speaks or writes obeys the mode and the memory."""

from dataclasses import dataclass
from typing import Any

from langchain_core.messages import AnyMessage, HumanMessage, SystemMessage, convert_to_openai_messages

from agents.graph.state import State
from agents.prompting.guidance import guidance_for
from agents.prompting.project_context import brief
from agents.prompting.transcript import alternating, shortened, trimmed, with_images, without_tools
from agents.prompting.untrusted_content import attached, image_blocks, is_exposed, unseen_images
from agents.tools.toolset import SCHEMAS
from agents.turns.context import Viewpoint
from cocreate.conversations.history import is_summary
from cocreate.documents.models import Document
from cocreate.llm.calls import takes_tools
from cocreate.llm.tokens import estimate, estimate_json, estimate_messages
from cocreate.text.prompts import prompt
from modes.models import AgentMode
from modes.presets import DEFAULT_MODE

TOOL_TOKENS = estimate_json(SCHEMAS)


@dataclass(frozen=True)
class Context:
    messages: list[AnyMessage]
    tools: list[dict[str, Any]]
    excerpted: list[str]
    # The names of the attached images that it does not hold.
    unseen: list[str]
    # Whether it holds fetched or attached text.
    exposed: bool


def system_message(state: State, *, tools: bool) -> SystemMessage:
    """From stable to volatile, so that providers' prefix caches hit."""
    parts = [prompt(__file__, "rules")]
    if tools:
        parts.append(prompt(__file__, "tools"))
    parts.append(state.get("mode_prompt", "").strip() or prompt(__file__, "identity"))
    if profile := state.get("creator_profile"):
        parts.append(profile)
    if memories := state.get("memory_context"):
        parts.append(prompt(__file__, "memories", memories=memories))
    return SystemMessage("\n\n".join(parts))


def assemble(
    view: Viewpoint,
    state: State,
    *,
    task: str = "",
    writes: Document | None = None,
    reserve: int = 0,
    language_of: str | None = None,
) -> Context:
    """The prompt for the next call. With a `task`, the model is to do that in plain text and call no tool.

    `writes` is the document that its answer goes into.
    `reserve` is the room to keep for an answer that may be longer than usual.
    `language_of` is a text in the language of the answer, if that is not the writer's message.
    """
    model, guidance = view.model, guidance_for(view.model)
    task = guidance.writing_task(task, state) if writes else task
    # Left in with tool_choice "none", the tools make a small model answer with another call.
    tools = SCHEMAS if not task and takes_tools(model) else []
    system = system_message(state, tools=bool(tools))
    room = min(model.prompt_room, model.window - reserve)
    room -= estimate_messages([system]) + estimate(task) + (TOOL_TOKENS if tools else 0) + 100

    history = state["_messages"]
    newest = max(index for index, message in enumerate(history) if isinstance(message, HumanMessage))
    earlier, (question, *steps) = history[:newest], history[newest:]
    summary, earlier = (earlier[:1], earlier[1:]) if earlier and is_summary(earlier[0]) else ([], earlier)
    files = attached(view, history)
    images = image_blocks(view, files)
    room -= estimate_messages([*summary, HumanMessage([*images])]) if summary or images else 0
    asked = guidance.message(question.text, state)
    room -= estimate(asked) + 6
    steps = shortened(steps, budget=room // 2)
    room -= estimate_messages(steps)
    # Better a shorter answer than one that knows nothing of the project.
    least = 0 if reserve else min(model.window // 12, room + model.window // 10)
    budget = max(room * 3 // 4 if earlier else room, least)
    briefing = brief(view, state, question.text, files, budget=budget, writes=writes)
    earlier = trimmed(earlier, budget=room - estimate(briefing.text), step=model.window // 6)

    messages = [*summary, *earlier, HumanMessage(f"{briefing.text}\n\n{asked}"), *steps]
    if not tools:
        messages = [*without_tools(messages), HumanMessage(task or prompt(__file__, "no_tools"))]
    if hint := guidance.language_hint(question.text if language_of is None else language_of):
        messages[-1] = messages[-1].model_copy(update={"content": messages[-1].text + hint})
    return Context(
        messages=[system, *with_images(alternating(messages), images)],
        tools=tools,
        excerpted=briefing.excerpted,
        unseen=[file.name for file in unseen_images(view, files)],
        exposed=is_exposed(view, history),
    )


def shared_prefix() -> dict[str, Any]:
    """What a first turn starts with, for the built-in model to read ahead of time."""
    identity = AgentMode.objects.get(name=DEFAULT_MODE, is_system=True).system_prompt
    return {
        "messages": convert_to_openai_messages([system_message({"mode_prompt": identity}, tools=True)]),
        "tools": SCHEMAS,
    }
