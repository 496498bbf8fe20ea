"""Open Canvas's two highlights as a selection in code points."""

from django.utils.translation import gettext as _

from agents.protocol.inputs import AgentInput, CodeHighlight, TextHighlight
from agents.turns.chat_input import Selection
from cocreate.db.transactions import slow
from cocreate.documents.feedback.anchors import require_within
from cocreate.errors import Conflict, Refusal
from cocreate.text.diff import changes, moved
from cocreate.text.plain import with_lf


def _up_to(text: str, units: int) -> str:
    return text.encode("utf-16-le")[: 2 * units].decode("utf-16-le", errors="ignore")


def code_points(text: str, units: int) -> int:
    """Where a JavaScript offset falls in the text once it is stored."""
    return len(with_lf(_up_to(text, units)))


def in_code(highlight: CodeHighlight, *, on_screen: str, stored: str) -> Selection:
    length = len(on_screen.encode("utf-16-le")) // 2
    require_within(highlight.startCharIndex, highlight.endCharIndex, length=length)
    start, end = (
        code_points(on_screen, highlight.startCharIndex),
        code_points(on_screen, highlight.endCharIndex),
    )
    return _followed(start, end, with_lf(on_screen), stored)


def in_text(highlight: TextHighlight, *, stored: str) -> Selection:
    """The selected words if the block has them once, and otherwise the block. The editor gives no offsets."""
    page, block, words = map(
        with_lf, (highlight.fullMarkdown, highlight.markdownBlock, highlight.selectedText)
    )
    block = block.strip("\n")
    if (start := page.find(block)) < 0:
        raise Refusal(_("markdownBlock is not in fullMarkdown."))
    if words.strip() and block.count(words) == 1:
        start, block = start + block.index(words), words
    try:
        return _followed(start, start + len(block), page, stored)
    except Conflict:
        # Open Canvas's editor rewrites Markdown's marks, so its block may differ where the words do not.
        if not words.strip() or stored.count(words) != 1:
            raise
        return Selection(start=stored.index(words), end=stored.index(words) + len(words))


@slow
def _moved(start: int, end: int, seen: str, stored: str) -> int | None:
    return moved(start, end, changes(seen, stored))


def _followed(start: int, end: int, seen: str, stored: str) -> Selection:
    now = start if seen == stored else _moved(start, end, seen, stored)
    if now is None:
        raise Conflict(_("The document has changed since this was selected. Select it again."))
    return Selection(start=now, end=now + end - start)


def selection_of(input: AgentInput, *, on_screen: str, stored: str) -> Selection | None:
    if input.highlightedCode:
        return in_code(input.highlightedCode, on_screen=on_screen, stored=stored)
    return in_text(input.highlightedText, stored=stored) if input.highlightedText else None


def kept_around(input: AgentInput, *, on_screen: str, is_code: bool) -> tuple[str, str] | None:
    """The texts that the client keeps before and after the chunks that replace its highlight."""
    if is_code and (span := input.highlightedCode):
        return _up_to(on_screen, span.startCharIndex), on_screen[len(_up_to(on_screen, span.endCharIndex)) :]
    if not is_code and (text := input.highlightedText):
        before, found, after = text.fullMarkdown.partition(text.markdownBlock)
        return (before, after) if found else None
    return None
