"""A document's open comments, as the model is shown them."""

from agents.prompting.tags import tagged
from agents.turns.context import Viewpoint
from cocreate.documents.feedback.comments import threads_on
from cocreate.documents.models import Comment, Document
from cocreate.llm.tokens import batches, head
from cocreate.projects.roles import VIEWER


def open_comments(document: Document, budget: int) -> str:
    """As many as fit, or nothing if there are none."""
    lines = [head(_line(thread, document.text), budget // 2) for thread in threads_on(document)]
    if not lines:
        return ""
    shown = batches(lines, budget)[0]
    more = f"{len(lines) - len(shown)} more do not fit" if len(shown) < len(lines) else ""
    return tagged("comments", "\n".join(shown), on=document.name, note=more)


def _line(thread: Comment, text: str) -> str:
    passage = text[thread.start : thread.end] if thread.is_placed else thread.quote
    said = " | ".join(
        f"{each.user or 'a former member'}: {each.text}" for each in [thread, *thread.replies.all()]
    )
    return " ".join(
        f'- On "{head(passage, 60)}"{"" if thread.is_placed else " (since deleted)"}: {said}'.split()
    )


def has_comments_from_outside(view: Viewpoint) -> bool:
    """Someone who may not change the project must not be able to do so through another's agent."""
    editors = view.project.memberships.exclude(role=VIEWER).values("user")
    comments = Comment.objects.filter(document__project=view.project, document__binned=False, resolved=False)
    return comments.exclude(user__in=editors).exclude(user=view.user).exists()
