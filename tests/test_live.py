"""The main job on the real built-in model: `make test-live`. It prints what the model wrote, for you to read."""

import re
import time
from contextlib import contextmanager

import pytest

from cocreate.text.cjk import is_chinese
from tests.processes import MODELS, Installation

pytestmark = [pytest.mark.live, pytest.mark.timeout(3600)]

# An echo of the context, a call left as text, or talk about the writer instead of to them.
MACHINERY = re.compile(r'</?(context|document|tool_|think)|Today: |"arguments"|[Tt]he (writer|user)\b')

JOBS = {
    "English": {
        "write": "Write a short welcome email for my sourdough baking newsletter, about 80 words.",
        "prefer": "From now on, never use exclamation marks. My readers are retired engineers.",
        "known": ["exclamation", "engineer"],
        "review": "Review this email. Who are my readers, and does it follow my rules?",
    },
    "Chinese": {
        "write": "给我的手冲咖啡通讯写一封简短的欢迎邮件，一百字左右。",
        "prefer": "以后都不要用感叹号。我的读者是退休教师。",
        "known": ["感叹号", "教师"],
        "review": "审一下这封邮件。我的读者是谁？它符合我的要求吗？",
    },
}


@contextmanager
def step(name):
    started = time.monotonic()
    print(f"\n--- {name}")
    yield
    print(f"--- passed in {time.monotonic() - started:.0f} s")


@pytest.fixture(scope="module")
def api(tmp_path_factory):
    with Installation(tmp_path_factory.mktemp("live")) as installation:
        server = installation.serve(COCREATE_MODEL="builtin", COCREATE_MODELS_DIR=str(MODELS))
        api = installation.api(server, timeout=3000)
        with step("Start the model and say hello"):
            turn(api.project("Start"), "Hello.")
        yield api
        assert server.interrupt() == ""


def turn(project, message, **fields):
    print(f"Writer: {message}")
    result = project.chat(message, **fields)
    print(f"Agent: {result['reply']}")
    for document in result["documents"]:
        print(f"Document “{document['name']}”:\n{document['text']}")
    assert result["status"] == "success", result["error"]
    assert not MACHINERY.search(result["reply"])
    assert is_chinese(result["reply"]) == is_chinese(message)
    return result


@pytest.mark.parametrize("language", JOBS)
def test_the_critic_knows_what_the_assistant_was_told(api, language):
    job, project = JOBS[language], api.project(language)
    with step(f"{language}: have a document written"):
        (document,) = turn(project, job["write"])["documents"]
        assert len(document["text"]) > 50
        assert is_chinese(document["text"]) == (language == "Chinese")
        assert "\n" in document["text"].strip()
    with step(f"{language}: tell the assistant a preference"):
        assert not turn(project, job["prefer"], document_id=document["id"])["documents"]
    with step(f"{language}: wait for reflection"):
        memories = project.memories(seconds=900)
        print("Memories:", memories)
        assert all(word in " ".join(memories).lower() for word in job["known"])
    with step(f"{language}: ask the critic"):
        reply = turn(project, job["review"], mode="critic", document_id=document["id"])["reply"]
        assert all(word in reply.lower() for word in job["known"])


def test_an_action_changes_only_the_selection(api):
    project = api.project("Selection")
    before, passage, after = "# Class\n\nBring a jar.\n\n", "The first class is on 4 May.", "\n\nAda"
    document = project.add_document("Invitation", before + passage + after)
    with step("Translate a selection"):
        selection = {"start": len(before), "end": len(before + passage)}
        (text,) = [
            each["text"]
            for each in project.chat(document_id=document["id"], selection=selection, language="mandarin")[
                "documents"
            ]
        ]
        print(text)
        new = text.removeprefix(before).removesuffix(after)
        assert is_chinese(new)
        assert "\n" not in new
