"""Following a draft's raw tokens with a pen, which cannot take back what the saved text will not have."""

import re

from agents.protocol.pens import Pen
from cocreate.documents.editing.splicing import unopened
from cocreate.documents.models import Draft

# White space, and whatever may become a closing fence or tag.
UNSURE = re.compile(r"(?:\s|`|</?\w*>?)*\Z")
BARE_FENCE = re.compile(r"`{3,}[ \t]*\n")


class Tracer:
    def __init__(self, draft: Draft, pen: Pen) -> None:
        self.draft, self.pen = draft, pen
        self._part, self._held, self._is_open, self._is_lost = -1, "", False, False

    def hear(self, text: str) -> None:
        draft = self.draft
        # How a text is joined in at a cursor is known only at its end.
        if (
            self._is_lost
            or len(draft.finished) == len(draft.sources)
            or (draft.start == draft.end and draft.base_text)
        ):
            return
        if self._part != len(draft.finished):
            self._part, self._held, self._is_open = len(draft.finished), "", False
        self._held += text
        if self._is_open or self._open():
            sure = len(self._held) - len(UNSURE.findall(self._held[-200:])[0])
            self.pen.add(self._held[:sure])
            self._held = self._held[sure:]

    def give_up(self) -> None:
        """What was drawn is no part of the draft, so the stored text has to be drawn anew."""
        self._is_lost = True

    def _open(self) -> bool:
        """Once it is clear whether the model wraps this part, all that comes before it is drawn."""
        draft, head = self.draft, self._held.lstrip()
        source = draft.sources[self._part]
        body = unopened(self._held, source, is_code=draft.document.is_code)
        if not body.strip() or (head[0] in "`<" and "\n" not in head):
            return False
        # Whether a fence with no label wraps Markdown or is part of it shows only at the end.
        if body == self._held and BARE_FENCE.match(head) and not BARE_FENCE.match(source.lstrip()):
            return False
        self._held = source[: len(source) - len(source.lstrip())] + body.lstrip() if source.strip() else body
        self._is_open = self.pen.reach(
            draft.base_text[: draft.start] + "".join(draft.finished), is_whole=False
        )
        self._is_lost = not self._is_open
        return self._is_open
