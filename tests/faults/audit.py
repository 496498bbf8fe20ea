"""Holding what the studio has, read through its API, against what it acknowledged."""

from collections import Counter

from tests.clients import ProjectApi, until
from tests.coediting.typist import Typist
from tests.faults.model import MARK, whole
from tests.faults.writers import MODES, PICTURE

ALL = "limit=1000"


def audit(api, ledger):
    """Gives what is wrong with one project."""
    project = ProjectApi(api, ledger.project_id)
    checks = (_saves, _images, _drafts, _messages, _memories)
    return [f"{ledger.project_id}: {problem}" for check in checks for problem in check(project, ledger)]


def _texts(project, document):
    """Oldest first, without the one that the document was made with."""
    return [each["text"] for each in project.api.items(f"/documents/{document['id']}/versions?{ALL}")][-2::-1]


def _saves(project, ledger):
    if _texts(project, ledger.notes) != ledger.saves:
        yield "the versions are not the acknowledged saves, each once and in order"
    if project.page(ledger.notes)["text"] != ["Start.", *ledger.saves][-1]:
        yield "the document is not its last save"


def _images(project, ledger):
    for address in ledger.images:
        if project.api.get(project.api.site + address).content != PICTURE:
            yield f"{address} is lost"


def _drafts(project, ledger):
    page, rewrites = project.page(ledger.draft), [turn for turn in ledger.turns if turn.rewrites]
    texts = _texts(project, ledger.draft)
    for text, times in Counter(texts).items():
        if text not in [whole(turn.mark) for turn in rewrites] or times > 1:
            yield f"a version is half written or doubled: {text!r}"
    if page["text"] != ["Start.", *texts][-1]:
        yield "the draft is not its last version"
    for turn in rewrites:
        if turn.status == "success" and whole(turn.mark) not in texts:
            yield f"the rewrite {turn.mark} is lost"


def _messages(project, ledger):
    for mode in MODES:
        messages = project.api.items(f"{project.path}/messages?mode={mode}&{ALL}")
        asked = [
            mark for each in messages if each["role"] == "user" for mark in MARK.findall(each["content"])
        ]
        replies = [
            each["content"] for each in messages if each["role"] == "assistant" and not each["partial"]
        ]
        turns = [turn for turn in ledger.turns if turn.mode == mode]
        if asked != [turn.mark for turn in turns]:
            yield f"{mode} has the messages {asked}, not {[turn.mark for turn in turns]}"
        for reply in replies:
            if reply.startswith("Beginning") and not reply.endswith("to the end."):
                yield f"a cut reply is not marked as one: {reply!r}"
        for turn in turns:
            is_whole = turn.shown == whole(turn.mark) and replies.count(turn.shown) == 1
            if turn.status == "success" and not turn.rewrites and not is_whole:
                yield f"the reply to {turn.mark} is lost or doubled, or was shown as {turn.shown!r}"


def _memories(project, ledger):
    kept = Counter(
        MARK.search(each["content"])[0] for each in project.api.items(f"{project.path}/memories?{ALL}")
    )
    stated = Counter(turn.mark for turn in ledger.turns if turn.message.startswith("Always"))
    if kept != stated:
        yield f"memories are lost: {list(stated - kept)}, or doubled: {list(kept - stated)}"


def shared_document(project, document, ledgers):
    """Gives what is wrong with the one document in which all writers typed."""
    text = project.page(document)["text"]
    kept, typed = Counter(text.split()), Counter(word for ledger in ledgers for word in ledger.typed)
    if kept != typed:
        yield f"typing is lost: {list(typed - kept)}, or doubled: {list(kept - typed)}"
    newest = project.api.items(f"/documents/{document['id']}/versions?limit=1")[0]
    if not text == newest["text"] == Typist(project, document).text:
        yield "the shared document, its last version and its live state differ"


def jobs(project):
    """How many jobs ended in each way, once all have."""

    def ended():
        statuses = Counter(job["status"] for job in project.api.items(f"{project.path}/memory-jobs?{ALL}"))
        return not statuses.keys() & {"queued", "running"} and [statuses]

    return until(ended, 400)[0]


def require_free(project, modes):
    """Each conversation takes another turn."""

    def succeeds(mode):
        body = {"message": "Thanks.", "mode": mode, "stream": False}
        return project.api.post(f"{project.path}/chat", json=body).json().get("status") == "success"

    for mode in modes:
        until(lambda mode=mode: succeeds(mode), 120)
