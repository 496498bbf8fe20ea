"""The selection or the cursor that the writer sent with a message."""

from langchain_core.messages import AnyMessage

from agents.prompting.tags import tagged
from cocreate.llm.tokens import estimate, head, tail
from cocreate.text.prompts import prompt

# In tokens: of the text around a selection, and of a selection in an earlier message.
AROUND, RECALLED = 40, 150


def selection_note(message: AnyMessage, budget: int) -> str:
    """What goes before the newest message."""
    if not (selected := message.additional_kwargs.get("selected")):
        return ""
    name, before, after = (
        selected["document"],
        tail(selected["before"], AROUND),
        head(selected["after"], AROUND),
    )
    if not selected["text"].strip():
        return prompt(__file__, "cursor", name=name, passage=tagged("cursor", f"{before}‸{after}")) + "\n\n"
    # The same words may stand in several places.
    follows = " ".join(before.replace('"', "'").split())
    passage = tagged("selection", _within(selected["text"], budget), follows=follows)
    return prompt(__file__, "selection", name=name, passage=passage) + "\n\n"


def with_selection(message: AnyMessage) -> AnyMessage:
    """An earlier message, which would make no sense without the passage that it was about."""
    selected = message.additional_kwargs.get("selected")
    if not (selected and selected["text"].strip()):
        return message
    passage = tagged("selection", _within(selected["text"], RECALLED), name=selected["document"])
    return message.model_copy(update={"content": f"{passage}\n{message.text}"})


def _within(text: str, tokens: int) -> str:
    return text if estimate(text) <= tokens else f"{head(text, tokens // 2)} […] {tail(text, tokens // 2)}"
