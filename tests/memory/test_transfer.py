"""Memories that come from files, style guides and edits."""

import pytest

from memory.models import MemoryItem
from tests.memory.conftest import FIVE, SEVEN, question, system
from tests.scripted_model import answers, relates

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
        ("m.md", b"- Be brief.\n- My PIN is 4821", "Memory 2 of"),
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
    model.will_reflect(answers(notes=[SEVEN, "Give prices in euros."]), relates("changed"))
    api.ok("POST", f"{project.path}/memories/from-guide", guide=f"# Guide\n{SEVEN}\nThe password is hunter2x")
    (proposal,) = proposed(project)
    tell("Hi?")
    assert (proposal["quote"], SEVEN in system(model.requests[0])) == (SEVEN, False)
    assert "hunter" not in question(model.background_requests[0])
    api.ok("PATCH", f"/memories/{proposal['id']}", status="active")
    assert project.memories() == [SEVEN]


def test_the_writers_edits_to_a_draft_give_proposals(api, project, model):
    path = f"{project.path}/memories/from-edits"
    model.will("We're glad you came. It opens at eight. Sit down.", "Done.")
    (document,) = project.chat(next="generateArtifact")["documents"]
    assert "not reworded" in api.post(path).text
    project.save(document, "We are glad you came. It opens at nine. Sit down.")
    model.will_reflect(
        answers(about="style", rule="No contractions."), answers(about="content", rule="Nine.")
    )
    api.ok("POST", path)
    assert [(each["content"], each["quote"]) for each in proposed(project)] == [
        ("No contractions.", "We're glad you came. → We are glad you came.")
    ]
