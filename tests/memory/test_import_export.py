"""Memories that come from files and style guides."""

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from memory.models import MemoryItem
from tests.clients import read_to, received
from tests.memory.conftest import FIVE, SEVEN, question, system
from tests.scripted_model import answers

RULES = ["读者是退休教师，他们喜欢简洁的文字。", "Be brief."]


def send(project, name, data):
    return project.api.post(f"{project.path}/memories/import", files={"file": (name, data)})


@pytest.mark.parametrize("format", ["md", "json"])
def test_an_export_imports_whole_and_only_once(api, project, format):
    copy = api.project("Copy")
    for each in (project, copy):
        each.add_document("Letter")
    for content in ["# 1. <b>*Stars*</b> --> 𠮷", "The Letter is formal."]:
        project.remember(content)
    MemoryItem.objects.filter(content__contains="Letter").update(pinned=True, binds_only=True)
    data = api.get(f"{project.path}/memories/export?format={format}").content
    assert [send(copy, f"m.{format}", data).json()["added"] for _ in range(2)] == [2, 0]
    fields = ("content", "pinned", "binds_only", "related_blocks")
    first, second = (
        [[memory[name] for name in fields] for memory in each.memory_items()] for each in (project, copy)
    )
    assert first == second


@pytest.mark.parametrize("language", ["en", "zh-hans"])
def test_global_memories_come_back_word_for_word_whatever_they_look_like(api, api_of, owner, language):
    contents = ["Never:", "emoji", "[x] done", "1. first", "---", 'A <!-- {"pinned": true} -->', "--- | ---"]
    for content in contents:
        api.ok("POST", "/memories", content=content)
    data = api.get("/memories/export", headers={"Accept-Language": language}).content
    assert data.decode().startswith({"en": "# Memory", "zh-hans": "# 记忆"}[language])
    other = api_of(owner)
    answer = other.post("/memories/import", files={"file": ("m.md", data)})
    assert answer.json() == {"added": len(contents), "dropped_title": ""}
    assert [each["content"] for each in other.items("/memories")] == contents


def test_a_title_that_is_left_out_is_named(project):
    assert send(project, "m.md", "# Mine\n- Be brief.").json() == {"added": 1, "dropped_title": "Mine"}


def test_the_largest_import_is_written_in_bulk_and_announced_once(
    project, client, writer, django_assert_max_num_queries
):
    project.add_document("Letter")
    project.remember("Rule 0 of the Letter.")
    file = SimpleUploadedFile("m.txt", "\n".join(f"Rule {n} of the Letter." for n in range(2000)).encode())
    client.force_login(writer)
    with project.socket() as socket:
        with django_assert_max_num_queries(25):
            answer = client.post(f"/api/v1{project.path}/memories/import", {"file": file})
        project.add_document("After")
        events = read_to(received(socket), "document")
    assert (answer.json()["added"], [each["type"] for each in events].count("memory")) == (1999, 1)
    (last,) = project.api.items(f"{project.path}/memories?offset=1999")
    assert (last["content"], last["related_blocks"]) == ("Rule 1999 of the Letter.", ["Letter"])
    (change,) = project.api.items(f"/memories/{last['id']}/history")
    project.api.ok("POST", f"/memory-changes/{change['id']}/undo")
    assert project.api.ok("GET", f"{project.path}/memories")["count"] == 1999


@pytest.mark.parametrize(
    ("name", "data"),
    [
        ("M.MD", "# Mine\r\n\r\n* {}\r\n\r\n\r\n* {}\r\n".format(*RULES).encode("gb18030")),
        ("m.md", "My rules\n1. {}\n2. {}".format(*RULES).encode("utf-16")),
        ("m.txt", "Mine\r====\r\r{}\r\r{}".format(*RULES).encode("utf-8-sig")),
        ("m.md", "- {}\n-\n- Be\n  brief.\n\n---\n".format(*RULES).encode()),
        ("m.JSON", '["{}", "", {{"content": "{}"}}]'.format(*RULES).encode("utf-8-sig")),
    ],
)
def test_files_as_people_save_them_give_the_same_memories(project, name, data):
    send(project, name, data)
    assert project.memories() == RULES


@pytest.mark.parametrize(
    ("name", "data", "cause"),
    [
        ("m.json", b'["Be brief."', "not a list of memories"),
        ("m.json", b'[{"text": "Be brief."}]', "content: Field required"),
        ("m.md", b"# Only a title", "holds 0 memories"),
        ("m.md", b"- Be brief.\n- Card 4111 1111 1111 1111", "Memory 2 of"),
        ("m.md", b"| Who | Age |\n|-|-|\n| Mara | 61 |", "has a table"),
        ("m.md", "".join(f"{'  ' * n}- level {n}\n" for n in range(200)), "longer than a memory may be"),
        ("m.docx", b"PK", "not a Markdown, text or JSON file"),
    ],
)
def test_a_bad_file_imports_nothing_and_says_why(project, name, data, cause):
    assert cause in send(project, name, data).json()["detail"]
    assert project.memories() == []


def proposed(project):
    project.settle()
    return project.api.items(f"{project.path}/memories?status=proposed")


def test_a_style_guide_gives_proposals_that_hold_once_approved(api, project, model, tell):
    project.remember(FIVE)
    model.will_reflect(
        answers(
            rules=[{"text": SEVEN, "quote": SEVEN, "replaces": 1}, {"text": "Use euros.", "quote": "euros"}]
        )
    )
    api.ok(
        "POST",
        f"{project.path}/memories/from-guide",
        guide=f"# Guide\n{SEVEN}\nThe key is sk-hunter0123456789ab",
    )
    (proposal,) = proposed(project)
    tell("Hi?")
    assert (proposal["quote"], SEVEN in system(model.requests[0])) == (SEVEN, False)
    assert "hunter" not in question(model.background_requests[0])
    api.ok("PATCH", f"/memories/{proposal['id']}", status="active")
    assert project.memories() == [SEVEN]
