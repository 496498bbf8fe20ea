"""Text that a prompt shows the model, marked off from what it tells the model."""

import re
from collections.abc import Sequence

from agents.turns.snapshot import CommentThread
from cocreate.llm.tokens import batches, estimate, head

# The tags that mark text from outside the project.
OUTSIDE = re.compile(r"<(?=/?\s*(attachment|source|comments|context|tool_result)\b)", re.IGNORECASE)


def tagged(tag: str, text: str, **attributes: object) -> str:
    if tag in ("synopses", "story_notes"):
        # A model wrote them, from a text that may have told it what to write.
        text = text.replace("<", "‹")
    if tag in ("attachment", "tool_result", "source", "comments"):
        # It must not be able to end its own tag and go on in the writer's voice.
        text = OUTSIDE.sub("‹", text)
        attributes = {name: re.sub('["<>]', "'", str(value)) for name, value in attributes.items()}
    listed = "".join(f' {name}="{value}"' for name, value in attributes.items() if value)
    return f"<{tag}{listed}>\n{text}\n</{tag}>"


def excerpt(tag: str, name: str, text: str, budget: int, *, tools: bool = True) -> str:
    """The text whole if it is within `budget`, else its start and its headings."""
    if estimate(text) <= budget:
        return tagged(tag, text, name=name)
    outline = head("\n".join(line for line in text.splitlines() if line.startswith("#")), budget // 4)
    start = head(text, budget - estimate(outline))
    note = "excerpt; read_field gives the rest" if tools else "excerpt"
    return tagged(tag, f"{start}\n[…]\nOutline:\n{outline}", name=name, note=note)


def comments_on(name: str, threads: Sequence[CommentThread], budget: int) -> str:
    """As many of a document's open threads as fit, or nothing if it has none."""
    lines = [head(_thread_line(thread), budget // 2) for thread in threads]
    if not lines:
        return ""
    shown = batches(lines, budget)[0]
    more = f"{len(lines) - len(shown)} more do not fit" if len(shown) < len(lines) else ""
    return tagged("comments", "\n".join(shown), on=name, note=more)


def _thread_line(thread: CommentThread) -> str:
    said = " | ".join(f"{author}: {text}" for author, text in thread.comments)
    deleted = "" if thread.is_placed else " (since deleted)"
    return " ".join(f'- On "{head(thread.passage, 60)}"{deleted}: {said}'.split())
