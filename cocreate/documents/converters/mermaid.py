"""Mermaid diagrams as SVG. The page and the exports both get them from here, so they look alike."""

import json
from collections.abc import Iterable
from threading import Lock
from typing import NamedTuple

from cachetools import LRUCache
from django.utils.translation import gettext as _

from cocreate.documents.converters.child_process import python_command, run_capped

LONGEST_SOURCE = 20_000
CACHED_CHARACTERS = 4_000_000


class Drawing(NamedTuple):
    """Either `svg`, with its size in pixels, or `problem`."""

    svg: str = ""
    width: int = 0
    height: int = 0
    problem: str = ""

    @property
    def explanation(self) -> str:
        return _("This diagram could not be drawn: %(reason)s") % {"reason": self.problem}


_cache: LRUCache[str, Drawing] = LRUCache(
    CACHED_CHARACTERS, lambda drawing: len(drawing.svg) + LONGEST_SOURCE
)
_lock = Lock()


def draw(sources: Iterable[str]) -> dict[str, Drawing]:
    """By source. Raises a `Refusal` if they take too much time or memory."""
    too_long = Drawing(problem=_("It has more than %(limit)d characters.") % {"limit": LONGEST_SOURCE})
    with _lock:
        known = {each: too_long if len(each) > LONGEST_SOURCE else _cache.get(each) for each in sources}
    drawings = {source: drawing for source, drawing in known.items() if drawing}
    if missing := [source for source in known if source not in drawings]:
        finished = run_capped(
            python_command("cocreate.documents.converters.mermaid_worker"), json.dumps(missing).encode()
        )
        if finished.status:
            return drawings | _after_a_crash(missing)
        for source, result in zip(missing, json.loads(finished.output), strict=True):
            drawings[source] = Drawing(**result)
            if len(drawings[source].svg) < CACHED_CHARACTERS // 2:
                with _lock:
                    _cache[source] = drawings[source]
    return drawings


def _after_a_crash(sources: list[str]) -> dict[str, Drawing]:
    """One of them must not take the others with it."""
    if len(sources) == 1:
        return {sources[0]: Drawing(problem=_("The program that draws it stopped."))}
    return draw(sources[: len(sources) // 2]) | draw(sources[len(sources) // 2 :])
