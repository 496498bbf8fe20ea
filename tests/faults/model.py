"""A model that answers any number of writers, and spoils its next answer on demand."""

import re
import threading
import time
from collections import deque
from itertools import count

from tests.scripted_model import ScriptedModel, notes, nothing, says

MARK = re.compile(r"\bm\d+x\d+\b")
GARBAGE = [
    b'data: {"choices": [{"delta": {"content\n\n',
    b"data: <html>502 Bad Gateway</html>\n\n",
    b"data: \xff\xfe\x00\x01\n\n",
    b'data: {"choices": [{"delta": {"content": 7, "tool_calls": "\\u0000\\ud800"}}]}\n\n',
    b'data: {"error": {"message": "\\u0000\\ud800"}}\n\n',
]


def whole(mark):
    return f"Beginning {mark} " + "and so on " * 6 + "to the end."


class FaultyModel(ScriptedModel):
    def __init__(self):
        super().__init__()
        self.spoilers, self.wordings = {"turn": deque(), "reflection": deque()}, count()

    def spoil(self, call, ending):
        """The next `call` stops halfway, with the pieces of `ending`. Gives an event for when it has."""
        self.spoilers[call].append((ending, served := threading.Event()))
        return served

    def answer(self, request):
        opening, last = (request["messages"][index]["content"] for index in (0, -1))
        marks = MARK.findall(last)
        if opening.startswith("You keep the notebook"):
            said = last.partition("<newest_message>\n")[2].partition("\n</newest_message>")[0]
            if not said.startswith("Always"):
                return nothing(request)
            # Never the same words twice, or a message that was read twice would leave no trace.
            call, text = "reflection", notes(said + "!" * (next(self.wordings) % 97)).pieces[0]
        elif opening.startswith("You check a draft before it replaces"):
            return says(self.verdicts.usual)
        elif opening.startswith(("You name", "You take the minutes")) or not marks:
            return says("Fine.")
        else:
            call, text = "turn", whole(marks[-1])
        pieces = re.findall(r"\S+\s*", text)
        try:
            ending, served = self.spoilers[call].popleft()
        except IndexError:
            return says(*pieces) if call == "reflection" else Paced(pieces)
        served.set()
        return says(*pieces[: len(pieces) // 2], *ending, finish=None)


class Paced:
    """A reply that takes long enough for a fault to land in it."""

    status, error, finish = 200, None, "stop"

    def __init__(self, pieces):
        self._pieces = pieces

    @property
    def pieces(self):
        for piece in self._pieces:
            time.sleep(0.03)
            yield piece
