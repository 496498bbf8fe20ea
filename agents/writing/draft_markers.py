"""Telling a draft from the remarks that a model makes around it, by the markers that it is asked to write."""

import asyncio
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from itertools import count

from langchain_core.messages import AnyMessage

from cocreate.llm.errors import ModelError
from cocreate.llm.tokens import estimate
from cocreate.text.prompts import prompt

NAME = "studio_draft"
# An answer that has run this long without a marker, in tokens, or falls silent this long, is shown as a draft.
LONGEST_PREFACE = 160
PAUSE_SECONDS = 1.5
# So many characters of the source, at the start of an answer, are no preface.
SOURCE_OPENING = 20
# Nor is a heading, or a fence that is not around the markers.
BLOCK = re.compile(r"\s*(#+ |`{3,}.*\n\s*[^\s<])")
OPEN_FENCE = re.compile(r"^`{3,}[\w+#-]*\s*\Z", re.MULTILINE)


class Markers:
    """A pair of tags that stand nowhere in the prompt, so that none of the writer's text is taken for one."""

    def __init__(self, messages: Sequence[AnyMessage]) -> None:
        names = (f"{NAME}_{number}" if number > 1 else NAME for number in count(1))
        name = next(name for name in names if not any(name in message.text for message in messages))
        self.rule = prompt(__file__, "markers", name=name)
        self.either = re.compile(f"</?{name}>")
        self._any_opening = re.compile(rf"<{name}>(?:[ \t]*\r?\n)*")
        # In the middle of a sentence, or in quotes, the model only speaks of the tag.
        self.opening = re.compile(
            rf"""(?:(?<![\w`"'“])(?<![\w,] )|(?=<{name}>\r?\n)){self._any_opening.pattern}"""
        )
        self._opening_of_lines = re.compile(rf"<{name}>(?:[ \t]*\r?\n)+")
        self._closing = re.compile(rf"(?:\r?\n[ \t]*)?</{name}(?:>|\s*\Z)")

    def split(self, answer: str) -> tuple[str, list[str]]:
        """The draft and the remarks. Either marker may be missing, and the draft may come in several pairs."""
        openings = (self._opening_of_lines, self.opening, self._any_opening)
        opened = next(filter(None, (each.search(answer) for each in openings)), None)
        before, rest = (answer[: opened.start()], answer[opened.end() :]) if opened else ("", answer)
        if not self._closing.search(rest):
            # The model may have left the slash out.
            rest = self._any_opening.sub(lambda found: found[0].replace("<", "</"), rest, count=1)
        first, *others = self._closing.split(rest)
        parts, between, after = [first], [], others.pop() if others else ""
        for other in others:
            remark, *part = self._opening_of_lines.split(other, maxsplit=1)
            between.append(remark)
            parts += part
        if (fence := OPEN_FENCE.search(before)) and after.lstrip().startswith("```"):
            before, after = before[: fence.start()], after.lstrip().lstrip("`")
        remarks = (self.either.sub("", each).strip() for each in (before, *between, after))
        return self.either.sub("", "\n\n".join(parts)), [each for each in remarks if each]


class DraftFilter:
    """Passes on what belongs to the draft, as an answer streams.

    Nothing tells a preface from the start of an answer without markers, so that start is held back for a while.
    Should a marker come later all the same, `take_back` is called.
    """

    def __init__(
        self, markers: Markers, source: str, *, show: Callable[[str], None], take_back: Callable[[], None]
    ) -> None:
        self._markers, self._show, self._take_back = markers, show, take_back
        self._source_opening = source.strip()[:SOURCE_OPENING]
        # All that the model has written, and how far that has been shown or skipped.
        self._text, self._passed = "", 0
        # Where the opening marker ends, once there is one.
        self._start = 0
        self._pause: asyncio.TimerHandle | None = None

    @contextmanager
    def streaming(self) -> Iterator[Callable[[str], None]]:
        """Gives the function that takes each piece. After a Stop, what is held back stays unshown."""
        try:
            yield self._feed
        except ModelError:
            self._stop_waiting()
            raise
        else:
            self._finish()
        finally:
            self._cancel_pause()

    def _feed(self, text: str) -> None:
        self._cancel_pause()
        self._text += text
        if not self._start and (opened := self._markers.opening.search(self._text, self._passed)):
            if not self._text[opened.end() :].strip():
                return
            if self._passed:
                self._take_back()
            self._start = self._passed = opened.end()
        if self._passed or self._is_no_preface():
            self._pass_to(self._sure_end())
        else:
            self._pause = asyncio.get_running_loop().call_later(PAUSE_SECONDS, self._stop_waiting)

    def _is_no_preface(self) -> bool:
        return (
            estimate(self._text) > LONGEST_PREFACE
            or BLOCK.match(self._text) is not None
            or self._text.lstrip()[:SOURCE_OPENING] == self._source_opening != ""
        )

    def _stop_waiting(self) -> None:
        """Unless it has just announced what is to come."""
        start = self._text[: self._sure_end()]
        if not (self._passed or self._markers.either.search(self._text) or start.rstrip()[-1:] in ":："):
            self._pass_to(len(start))

    def _sure_end(self) -> int:
        """Where a marker begins, or what may become one, with the line break that would belong to it."""
        rest = self._text[self._passed :]
        found = self._markers.either.search(rest) or re.search(r"</?\w*\Z", rest)
        sure = rest[: found.start()] if found else rest
        return self._passed + len(sure.rstrip() if found or self._start else sure)

    def _finish(self) -> None:
        draft, shown = self._markers.split(self._text)[0], self._text[self._start : self._passed]
        if not draft.startswith(shown):
            self._take_back()
        self._show(draft.removeprefix(shown))

    def _pass_to(self, end: int) -> None:
        if end > self._passed:
            self._show(self._text[self._passed : end])
        self._passed = end

    def _cancel_pause(self) -> None:
        if self._pause:
            self._pause.cancel()
