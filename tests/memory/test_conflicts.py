"""How a new statement meets the memories that there are, and what the writer has done since."""

import pytest

from tests.memory.conftest import FIVE, SEVEN, history, system
from tests.scripted_model import Hold, calls, change, changes, notes, replaces, says


def test_the_same_words_again_add_nothing(project, tell):
    project.remember(FIVE)
    tell(FIVE, notes(FIVE))
    assert project.memories() == [FIVE]


@pytest.mark.parametrize(
    ("edit", "expected"),
    [({"content": "Six."}, ["Six."]), ({"status": "forgotten"}, []), ({"pinned": True}, [FIVE, SEVEN])],
)
def test_reflection_does_not_undo_what_the_user_did_meanwhile(project, tell, edit, expected):
    memory, hold = project.remember(FIVE), Hold()
    tell(SEVEN, says(hold, *replaces(FIVE, SEVEN).pieces))
    hold.wait()
    project.api.ok("PATCH", f"/memories/{memory['id']}", **edit)
    hold.release()
    assert project.memories() == expected


@pytest.mark.parametrize("erased", [False, True])
def test_a_late_job_does_not_bring_back_what_was_forgotten(api, project, tell, erased):
    memory, hold = project.remember(FIVE), Hold()
    tell(FIVE, says(hold, *notes(FIVE).pieces))
    hold.wait()
    api.ok("DELETE", f"/memories/{memory['id']}")
    if erased:
        api.ok("POST", f"/memories/{memory['id']}/erase")
    hold.release()
    assert project.memories() == []


def test_a_correction_that_the_agent_stored_itself_retires_the_old_memory(project, model):
    project.remember(FIVE)
    model.will(calls("manage_memory", action="remember", content=SEVEN), "Kept.")
    model.will_reflect(replaces(FIVE, SEVEN))
    project.chat(SEVEN)
    (memory,) = project.memory_items()
    assert [each["content"] for each in history(project, memory)] == [FIVE, SEVEN]


def test_a_correction_replaces_the_old_memory_and_keeps_it_as_history(project, tell):
    students, teachers = "Readers are students.", "Readers are teachers."
    tell(students, notes(students))
    tell("Scrap that, they are now teachers.", replaces(students, teachers), mode="critic")
    (memory,) = project.memory_items()
    assert [(each["action"], each["content"], each["quote"]) for each in history(project, memory)] == [
        ("added", students, students),
        ("replaced", teachers, "Scrap that, they are now teachers."),
    ]


def test_one_correction_of_two_memories_is_kept_once(project, tell):
    old, words = ["Readers are students.", "Write for students."], "Readers are teachers."
    for content in old:
        project.remember(content)
    tell(words, changes(*(change("replace", words, each) for each in old)))
    assert project.memories() == [words]
    project.api.ok("DELETE", f"/messages/{project.api.items(f'{project.path}/messages')[0]['id']}")
    assert project.memories() == old


@pytest.mark.parametrize("pinned", [0, 1])
def test_one_correction_of_a_pinned_and_an_ordinary_memory_changes_one_and_asks_about_the_other(
    api, project, tell, pinned
):
    old = [project.remember(each) for each in (FIVE, "It has five parts.")]
    api.ok("PATCH", f"/memories/{old[pinned]['id']}", pinned=True)
    tell(SEVEN, changes(*(change("replace", SEVEN, each["content"]) for each in old)))
    assert [each["contradicts_id"] for each in project.memory_items()] == [None, None, old[pinned]["id"]]
    assert [each["content"] for each in history(project, old[1 - pinned])] == [
        old[1 - pinned]["content"],
        SEVEN,
    ]


@pytest.fixture
def contradict(api, project, tell):
    """Goes against a pinned or a global memory, and gives the route that settles which holds."""

    def contradict(kind, reflection):
        if kind == "pinned":
            old = api.ok("PATCH", f"/memories/{project.remember(FIVE)['id']}", pinned=True)
        else:
            old = api.ok("PATCH", f"/memories/{api.ok('POST', '/memories', content=FIVE)['id']}", pinned=True)
        tell(SEVEN, reflection)
        new = project.memory_items()[-1]
        assert (new["contradicts_id"], api.ok("GET", f"/memories/{old['id']}")["content"]) == (
            old["id"],
            FIVE,
        )
        return f"/memories/{new['id']}/settle"

    return contradict


@pytest.mark.parametrize(
    ("kind", "keep", "here", "elsewhere"),
    [
        ("pinned", "new", [SEVEN], []),
        ("pinned", "old", [FIVE], []),
        ("pinned", "both", [FIVE, SEVEN], []),
        ("global", "new", [SEVEN], [SEVEN]),
        ("global", "old", [FIVE], [FIVE]),
        ("global", "both", [SEVEN], [FIVE]),
    ],
)
def test_the_writer_is_asked_once_which_holds(
    api, project, model, tell, contradict, client, writer, kind, keep, here, elsewhere
):
    settle = contradict(kind, replaces(FIVE, SEVEN))
    client.force_login(writer)
    pages = [f"{project.path}/thread", f"{project.path}/memories"]
    assert all("Which holds?" in client.get(each).text for each in pages)
    assert api.ok("POST", settle, keep=keep)["pinned"] == (keep != "both")
    assert not any("Which holds?" in client.get(each).text for each in pages)
    assert "settled already" in api.refusal("POST", settle, keep="old")
    model.will("Hello.", "Hello.")
    for each, given in [(project, here), (api.project("Other"), elsewhere)]:
        each.chat("Hi?")
        assert [text for text in (FIVE, SEVEN) if text in system(model.requests[-1])] == given


def test_a_withdrawn_pinned_memory_goes_with_one_click_and_comes_back_with_undo(api, project, contradict):
    gone = "The number of modules is open again."
    pinned = api.ok("POST", contradict("pinned", changes(change("forget", gone, FIVE))), keep="new")
    assert project.memories() == []
    api.ok("POST", f"/memory-changes/{history(project, pinned)[-1]['id']}/undo")
    assert project.memories() == [FIVE, gone]
    api.ok("DELETE", f"/memories/{pinned['id']}")
    assert project.memories() == []


def test_an_edit_form_that_was_left_open_does_not_overwrite_a_newer_change(
    api, project, corrected, client, owner, writer
):
    path = f"/memories/{corrected['id']}"
    assert f"now says “{SEVEN}”" in api.refusal("PATCH", path, content="Six.", base_content=FIVE)
    assert project.memories() == [SEVEN]
    assert api.ok("PATCH", path, content="Six.", base_content=SEVEN)["content"] == "Six."
    client.force_login(owner)
    page = f"/admin/memory/memoryitem/{corrected['id']}/change/"
    form = {"owner": writer.pk, "project": project.id, "status": "active", "content": "Eight."}
    form |= {"changes-TOTAL_FORMS": 0, "changes-INITIAL_FORMS": 0}
    form["last_change"] = client.get(page).context["adminform"].form["last_change"].value()
    api.ok("DELETE", path)
    assert "has changed meanwhile" in client.post(page, form).text
    assert "forgotten meanwhile" in api.refusal("PATCH", path, content="Eight.", base_content="Six.")
    assert project.memories() == []
