"""The one place where the agent's prompts are assembled, so that all that it says or writes obeys mode and memory."""

from dataclasses import dataclass
from typing import Any

from langchain_core.messages import AnyMessage, HumanMessage, convert_to_openai_messages

from agents.graph.state import State
from agents.mcp.tool_schemas import fitting
from agents.prompting.guidance_choice import guidance_for
from agents.prompting.project_context import documents_to_show, project_context
from agents.prompting.selected_text import selection_note, with_selection
from agents.prompting.system_message import system_message
from agents.prompting.transcript import alternating, shortened, trimmed, with_images, without_tools
from agents.prompting.untrusted_content import holds_untrusted_content, most_images, unseen_images
from agents.tools.toolset import SCHEMAS
from agents.turns.snapshot import Snapshot, Texts, load_texts, snapshot_for, with_notes
from cocreate.conversations.history import attachments_among, is_summary
from cocreate.conversations.models import Conversation
from cocreate.documents.models import Document
from cocreate.llm.calls import takes_tools
from cocreate.llm.chat_model import Model
from cocreate.llm.tokens import estimate, estimate_json, estimate_messages
from cocreate.text.prompts import prompt
from modes.models import AgentMode
from modes.presets import DEFAULT_MODE

TOOL_TOKENS = estimate_json(SCHEMAS)


@dataclass(frozen=True)
class Prompt:
    messages: list[AnyMessage]
    tools: list[dict[str, Any]]
    # The names of the documents that it holds only in part, and of the attached images that it does not hold.
    excerpted: list[str]
    unseen: list[str]
    # Whether it holds fetched or attached text.
    exposed: bool


def prompt_for(conversation: Conversation, model: Model, state: State, **options: Any) -> Prompt:
    """Reads what `build_prompt` needs, which takes the `options`. Not for the event loop."""
    snapshot = snapshot_for(conversation)
    texts = load_texts(
        conversation,
        documents=documents_to_show(snapshot, model, state),
        file_ids=[file["id"] for file in attachments_among(state["_messages"])],
        most_images=most_images(model),
        with_unread=state.get("memory_context") is not None,
    )
    return build_prompt(snapshot, with_notes(texts, snapshot), model, state, **options)


def build_prompt(
    snapshot: Snapshot,
    texts: Texts,
    model: Model,
    state: State,
    *,
    task: str = "",
    writes: Document | None = None,
    reserve: int = 0,
    language_of: str | None = None,
) -> Prompt:
    """The prompt for the next call. With a `task`, the model is to do that in plain text and call no tool.

    `writes` is the document that its answer goes into.
    `reserve` is the room to keep for an answer that may be longer than usual.
    `language_of` is a text in the language of the answer, if that is not the writer's message.
    """
    guidance = guidance_for(model)
    task = guidance.writing_task(task, state) if writes else task
    added = [] if snapshot.is_viewer else fitting(snapshot.mcp_tools, model.window)
    added_tokens = sum(map(estimate_json, added))
    # Left in with tool_choice "none", the tools make a small model answer with another call.
    tools = [*SCHEMAS, *added] if not task and takes_tools(model) else []
    system = system_message(state, tools=bool(tools))
    room = min(model.prompt_room, model.window - reserve)
    room -= estimate_messages([system]) + estimate(task) + (TOOL_TOKENS + added_tokens if tools else 0) + 100

    history = state["_messages"]
    newest = max(index for index, message in enumerate(history) if isinstance(message, HumanMessage))
    earlier, (question, *steps) = history[:newest], history[newest:]
    summary, earlier = (earlier[:1], earlier[1:]) if earlier and is_summary(earlier[0]) else ([], earlier)
    images = [
        {"type": "image", "base64": file.jpeg, "mime_type": "image/jpeg"} for file in texts.files if file.jpeg
    ]
    room -= estimate_messages([*summary, HumanMessage([*images])]) if summary or images else 0
    asked = selection_note(question, model.window // 8) + guidance.message(question.text, state)
    earlier = [with_selection(each) for each in earlier]
    room -= estimate(asked) + 6
    steps = shortened(steps, budget=room // 2)
    room -= estimate_messages(steps)
    # Better a shorter answer than one that knows nothing of the project.
    least = 0 if reserve else min(model.window // 12, room + model.window // 10)
    budget = max(room * 3 // 4 if earlier else room, least)
    context, excerpted = project_context(
        snapshot, texts, model, state, budget=budget, writes=writes, tools=bool(tools)
    )
    earlier = trimmed(earlier, budget=room - estimate(context), step=model.window // 6)

    messages = [*summary, *earlier, HumanMessage(f"{context}\n\n{asked}"), *steps]
    if not tools:
        messages = [*without_tools(messages), HumanMessage(task or prompt(__file__, "no_tools"))]
    if hint := guidance.language_hint(question.text if language_of is None else language_of):
        messages[-1] = messages[-1].model_copy(update={"content": messages[-1].text + hint})
    return Prompt(
        messages=[system, *with_images(alternating(messages), images)],
        tools=tools,
        excerpted=excerpted,
        unseen=unseen_images(texts.files),
        exposed=holds_untrusted_content(snapshot, history),
    )


def shared_prefix() -> dict[str, Any]:
    """What a first turn starts with, for the built-in model to read ahead of time."""
    identity = AgentMode.objects.get(name=DEFAULT_MODE, is_system=True).system_prompt
    return {
        "messages": convert_to_openai_messages([system_message({"mode_prompt": identity}, tools=True)]),
        "tools": SCHEMAS,
    }
