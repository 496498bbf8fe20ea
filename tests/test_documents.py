from datetime import timedelta
from functools import partial

import pytest
from django.utils import timezone

from cocreate.documents.models import Version
from cocreate.text.merge import merge


@pytest.fixture
def document(project):
    return project.add_document("Essay", "First words.")


@pytest.fixture
def save(project, document):
    return partial(project.save, document)


def test_text_is_stored_byte_for_byte_with_lf_line_ends(project):
    text = "---\nx: 1\n---\n<kbd>K</kbd>  \n\t初稿𠮷 \n\n"
    assert project.add_document("A", text.replace("\n", "\r\n"))["text"] == text


def test_a_stale_save_is_refused_with_the_current_text(api, document, save):
    save("Second words.")
    response = api.put(f"/documents/{document['id']}", json={"text": "Stale.", "base_revision": 1})
    assert (response.status_code, response.json()["text"], response.json()["revision"]) == (
        409,
        "Second words.",
        2,
    )


@pytest.mark.parametrize(
    ("mine", "theirs", "merged"),
    [
        ("ONE two three", "one two THREE", "ONE two THREE"),
        ("one 2 three", "one II three", None),
        ("one three", "one twos three", None),
        ("one two three!", "one two three?", None),
        ("one two three!", "one two three\n\nfour", "one two three!\n\nfour"),
        ("1 two 3", "1 two three", "1 two 3"),
        ("😀one two three", "one two three𠮷", "😀one two three𠮷"),
    ],
)
def test_separate_changes_merge_and_overlapping_ones_do_not(mine, theirs, merged):
    for result in (merge("one two three", mine, theirs), merge("one two three", theirs, mine)):
        assert (None if result.overlaps else result.text()) == merged


def test_autosaves_share_a_version_until_a_pause_or_a_large_removal(project, document, save):
    long = "First words. " + "More. " * 60
    for text in ("First words. M", long):
        save(text, autosave=True)
    save("Little left.", autosave=True)
    Version.objects.update(updated_at=timezone.now() - timedelta(minutes=2))
    save("Little left. Later.", autosave=True)
    texts = [version["text"] for version in project.versions(document)]
    assert texts == ["Little left. Later.", "Little left.", long, "First words."]


def test_restoring_adds_a_version(project, document, save):
    save("Second words.")
    first = project.versions(document)[-1]
    project.api.ok("POST", f"/versions/{first['id']}/restore")
    assert [(v["number"], v["text"], v["author"]) for v in project.versions(document)] == [
        (3, "First words.", "ada"),
        (2, "Second words.", "ada"),
        (1, "First words.", "ada"),
    ]


def test_names_are_unique_and_a_binned_document_comes_back_under_a_free_one(api, project, document):
    taken = api.post(f"{project.path}/documents", json={"name": " essay "})
    assert (taken.status_code, taken.json()["detail"]) == (
        409,
        "This project already has a document named “essay”.",
    )
    api.ok("DELETE", f"/documents/{document['id']}")
    project.add_document("Essay", "New.")
    api.ok("PATCH", f"/documents/{document['id']}", binned=False)
    assert project.texts() == {"Essay 2": "First words.", "Essay": "New."}


def test_half_a_character_is_refused_with_its_cause(api, project):
    response = api.post(f"{project.path}/documents", content=b'{"name": "A", "text": "\\ud83d"}')
    assert (response.status_code, "U+D83D" in response.json()["detail"]) == (422, True)


def test_projects_are_renamed_archived_binned_and_restored(api, project):
    def listed(status):
        return [each["name"] for each in api.items(f"/projects?status={status}")]

    api.ok("PATCH", project.path, name="Course", status="archived")
    assert (listed("active"), listed("archived")) == ([], ["Course"])
    api.ok("DELETE", project.path)
    assert (listed("binned"), api.get(f"{project.path}/documents").status_code) == (["Course"], 404)
    api.ok("PATCH", project.path, status="active")
    assert listed("active") == ["Course"]


def test_lists_page_by_limit_and_offset(api, project):
    for name in "ABC":
        project.add_document(name)
        project.remember(name)
    for kind, field in [("documents", "name"), ("memories", "content")]:
        page = api.ok("GET", f"{project.path}/{kind}?limit=1&offset=1")
        assert (page["count"], [item[field] for item in page["items"]]) == (3, ["B"])


def test_replacing_all_the_text_keeps_the_old_as_a_version(project, document, save):
    for text in ("a" * 1000, "b" * 1000):
        save(text, autosave=True)
    assert [version["text"][:1] for version in project.versions(document)] == ["b", "a", "F"]


def test_documents_are_duplicated_and_reordered(api, project, document):
    last = project.add_document("Last", "x = 1", kind="code", language="C#")
    assert last["language"] == "csharp"
    api.ok("POST", f"/documents/{document['id']}/duplicate")
    assert list(project.texts().items())[:2] == [("Essay", "First words."), ("Essay (copy)", "First words.")]
    api.ok("PATCH", f"/documents/{last['id']}", index=0)
    assert list(project.texts()) == ["Last", "Essay", "Essay (copy)"]


@pytest.mark.parametrize(("keep", "text"), [("mine", "Mine b C"), ("theirs", "Theirs b C")])
def test_a_conflict_shows_both_passages_and_keeps_both_texts(api, project, document, save, keep, text):
    base = save("a b c")
    save("Theirs b C")
    body = {"text": "Mine b c", "base_revision": base["revision"], "base_text": "a b c"}
    [overlap] = api.put(f"/documents/{document['id']}", json=body).json()["overlaps"]
    assert (overlap["mine"], overlap["theirs"], overlap["after_mine"]) == ("Mine", "Theirs", " b C")
    assert api.ok("PUT", f"/documents/{document['id']}", **body, keep=keep)["text"] == text
    texts = [version["text"] for version in project.versions(document)]
    assert (texts[0], "Theirs b C" in texts, any("Mine" in each for each in texts)) == (text, True, True)


def test_an_overlap_is_shown_in_its_paragraph_as_each_choice_would_leave_it():
    base = "Title\n\n" + "Long ago. " * 9 + "周五开门，卖黑麦面包。\n\nEnd"
    mine = base.replace("Title", "A longer title").replace("五", "六和周日").replace("黑麦", "全麦")
    day, bread = merge(base, mine, base.replace("五", "一").replace("黑麦", "燕麦")).passages()
    assert (day["mine"], day["after_mine"], day["after_theirs"]) == (
        "六和周日",
        "开门，卖全麦面包。",
        "开门，卖燕麦面包。",
    )
    assert (bread["theirs"], bread["before_theirs"]) == ("燕", "…" + "Long ago. " * 2 + "周一开门，卖")


def test_a_name_seals_a_version_and_any_two_can_be_compared(api, project, document, save):
    save("First 好的 words.", autosave=True)
    api.ok("PATCH", f"/versions/{project.versions(document)[0]['id']}", name="Sent")
    save("First 好吗 words.", autosave=True)
    newest, named, first = project.versions(document)
    assert (named["name"], named["text"]) == ("Sent", "First 好的 words.")

    def changed(query=""):
        found = api.ok("GET", f"/versions/{newest['id']}/diff{query}")["segments"]
        return [(each["kind"], each["text"].strip()) for each in found if each["kind"] != "same"]

    assert changed() == [("removed", "的"), ("added", "吗")]
    assert changed(f"?against={first['id']}") == [("added", "好吗")]


@pytest.mark.parametrize(
    ("since", "undone", "offered"),
    [
        ("The dog sat up. Typed.\n\nIt snowed.", "The cat sat down. Typed.\n\nIt rained.", None),
        (
            "The wolf sat up.\n\nIt snowed. Typed.",
            "The wolf sat up.\n\nIt rained. Typed.",
            "The cat sat down.\n\nIt rained. Typed.",
        ),
    ],
)
def test_undo_keeps_what_was_typed_since_and_asks_about_a_paragraph_where_they_collide(
    api, project, document, save, since, undone, offered
):
    save("The cat sat down.\n\nIt rained.")
    save("The dog sat up.\n\nIt snowed.")
    undo = f"/versions/{project.versions(document)[0]['id']}/undo"
    save(since)
    page = api.ok("POST", undo)
    assert (page["text"], api.post(undo).status_code) == (undone, 409)
    assert [api.ok("POST", f"/drafts/{draft}/keep")["text"] for draft in page["drafts"]] == (
        [offered] if offered else []
    )


def test_a_save_that_is_sent_again_counts_once(api, project, document, save):
    body = {"text": "First words. Mine.", "base_revision": 1, "base_text": "First words.", "save_id": "tab:1"}
    api.ok("PUT", f"/documents/{document['id']}", **body)
    save("Their words. Mine, edited.")
    assert api.ok("PUT", f"/documents/{document['id']}", **body)["text"] == "Their words. Mine, edited."


def test_api_errors_are_json(api):
    assert "limit" in api.get(f"/projects?limit={10**20}").json()["detail"]
    assert "GET" in api.put("/projects").json()["detail"]


def test_a_word_goal_is_kept_with_the_document_and_its_copy(project, api):
    document = project.add_document("Essay", "First words.", word_goal=500)
    path = f"/documents/{document['id']}"
    assert api.ok("PATCH", path, name="Letter")["word_goal"] == 500
    assert api.ok("PATCH", path, word_goal=800)["word_goal"] == 800
    assert api.ok("POST", f"{path}/duplicate")["word_goal"] == 800
    for wrong in (-1, 2**40, 1.5, "many"):
        refusal = api.patch(path, json={"word_goal": wrong})
        assert refusal.is_client_error and "word_goal" in refusal.json()["detail"]
    assert api.ok("GET", path)["word_goal"] == 800
    assert api.ok("PATCH", path, word_goal=0)["word_goal"] == 0
