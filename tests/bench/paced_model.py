"""The scripted model in a process of its own, which answers "Say 200 at 50" with 200 tokens at 50 a second."""

import re
import time

from tests.scripted_model import Handler, ScriptedModel, says

ORDER = re.compile(r"Say (\d+) at (\d+)")


def token(number):
    return f"w{number:03} "


def _paced(request):
    count, rate = map(int, ORDER.findall(request["messages"][-1]["content"])[-1])

    def pieces():
        began = time.monotonic()
        for number in range(count):
            time.sleep(max(began + number / rate - time.monotonic(), 0))
            yield token(number)

    reply = says()
    reply.pieces = pieces()
    return reply


class PacedModel(ScriptedModel):
    def answer(self, request):
        self.replies.append(_paced)
        reply = super().answer(request)
        for kept in (self.requests, self.background_requests):
            kept.clear()
        return reply


if __name__ == "__main__":
    Handler.disable_nagle_algorithm = True
    model = PacedModel()
    model.server.socket.listen(500)
    print(f"The model is running at {model.url}/", flush=True)
    model.closing.wait()
