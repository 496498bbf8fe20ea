"""Writers who keep typing, in a process of their own so that they do not slow the server under test."""

import sys
import time
from contextlib import ExitStack, suppress
from itertools import cycle

from tests.clients import Api, ProjectApi
from tests.coediting.typist import Typist

KEYS_A_SECOND = 6


def main(site, token, project_id, document_id, writers):
    project, writers = ProjectApi(Api(site, token), project_id), int(writers)
    with ExitStack() as stack:
        typists = [stack.enter_context(Typist(project, {"id": document_id})) for _ in range(writers)]
        text = typists[0].text
        places = [text.index("draft", len(text) * (number + 1) // (writers + 2)) for number in range(writers)]
        offsets = [len(text[:place].encode()) for place in places]
        for typist in typists:
            typist.doc.observe(lambda event, typist=typist: typist.post(event.update))
        print("typing", flush=True)
        due = time.monotonic()
        for typed, key in enumerate(cycle("and so on ")):
            for typist, offset in zip(typists, offsets, strict=True):
                time.sleep(max((due := due + 1 / KEYS_A_SECOND / writers) - time.monotonic(), 0))
                typist.shared.insert(offset + typed, key)
                # They read what they are sent, but keep to their own copy, in which their places hold.
                with suppress(TimeoutError):
                    while answer := typist.socket.recv(0):
                        assert '"error"' not in answer, answer


if __name__ == "__main__":
    main(*sys.argv[1:])
