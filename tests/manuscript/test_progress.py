"""The manuscript's cards, its goals, and the words written each day."""

from datetime import UTC, datetime, timedelta

import pytest

from cocreate.documents.editing.word_goals import words_added
from cocreate.documents.models import WordsWritten
from cocreate.text.counts import count_words
from tests.coediting.typist import Typist
from tests.scripted_model import calls
from tests.teams.conftest import editor, join  # noqa: F401


def written(project):
    return sum(day["words"] for day in project.api.ok("GET", f"{project.path}/progress")["days"])


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("", "One two"),
        ("One two", "One twos"),
        ("One two", "Onetwo"),
        ("a a\na a", "a a\na a\na a"),
        ("潮水\n\n退了", "潮水慢慢\n\n退了。OK"),
        ("---\ntitle: Ebb\n---\nOne", "---\ntitle: Ebb tide\n---\nOne two"),
        ("---\ntitle: Ebb\n--\nOne", "---\ntitle: Ebb\n---\nOne"),
        ("One\n", "One\n---\nnote: prose\n---\n"),
        ("See [it](/a", "See [it](/a/b/c)"),
        ("word " * 2000, "word " * 1000 + "new " + "word " * 1000),
    ],
)
def test_the_words_of_a_change_are_those_by_which_the_count_moves(old, new):
    assert words_added(old, new) == -words_added(new, old) == count_words(new) - count_words(old)


def test_each_writers_own_writing_counts_and_moving_text_does_not(project, api, editor, model):  # noqa: F811
    file = {"file": ("book.md", "# One\n\nEbb tide.\n\n# Two\n\nFlood tide.")}
    source = api.post(f"{project.path}/documents/import", files=file).json()
    one, two = api.ok("POST", f"/documents/{source['id']}/split", keep_text=True)
    api.ok("POST", f"{project.path}/replace", find="tide", replace="of the sea")
    api.ok("POST", f"/documents/{one['id']}/join", document_ids=[two["id"]])
    api.ok("POST", f"/versions/{project.versions(one)[-1]['id']}/restore")
    assert written(project) == 0

    Typist(project, one).type(7, "Three new words. ")
    Typist(editor, one).type(7, "Mine too. ")
    assert (written(project), written(editor)) == (3, 2)
    model.will(
        calls("edit_field", name="One", edits=[{"find": "Ebb", "replace": "A low ebb"}], apply=True), "Done."
    )
    (card,) = project.cards("Add to it")
    assert written(project) == 5
    api.ok("POST", f"/versions/{card['version_id']}/undo")
    assert written(project) == 3


def test_a_day_is_the_writers_own(project, api, writer):
    noon = datetime.now(UTC).replace(hour=12, minute=0) - timedelta(days=3)
    about = {"document_id": project.add_document("One")["id"], "user": writer}
    WordsWritten.objects.create(start=noon, words=100, **about)
    WordsWritten.objects.create(start=noon.replace(hour=18, minute=15), words=20, **about)

    def days(zone):
        listed = api.ok("GET", f"{project.path}/progress?days=7&time_zone={zone}")["days"]
        return {day["date"]: day["words"] for day in listed if day["words"]}

    first, second = str(noon.date()), str(noon.date() + timedelta(days=1))
    assert (days("Asia/Kolkata"), days("Asia/Kathmandu")) == ({first: 120}, {first: 100, second: 20})
    assert "not the name of a time zone" in api.refusal("GET", f"{project.path}/progress?time_zone=Mars")


def test_the_manuscript_lists_its_chapters_and_counts_towards_its_goal(project, api, editor):  # noqa: F811
    one = project.add_document("One", "# One\n\nThe *tide* went out.")
    two = project.add_document("Two", brief="It comes back.")
    notes = project.add_document("Ideas", "Perhaps a storm.")
    project.add_document("tides.py", "print(1)", kind="code")
    api.ok("PATCH", f"/documents/{notes['id']}", status="notes")
    api.ok("PATCH", f"/documents/{one['id']}", status="final")
    api.ok("PATCH", f"/documents/{two['id']}", index=0)
    api.ok("PATCH", f"{project.path}/goals", word_goal=80_000, daily_goal=500)

    manuscript = api.ok("GET", f"{project.path}/manuscript")
    assert (manuscript["words"], manuscript["word_goal"]) == (5, 80_000)
    assert [(each["status"], each["words"], each["summary"]) for each in manuscript["chapters"]] == [
        ("draft", 0, "It comes back."),
        ("final", 5, "The tide went out."),
        ("notes", 3, "Perhaps a storm."),
    ]
    goals = [each.api.ok("GET", f"{project.path}/progress") for each in (project, editor)]
    assert [(each["word_goal"], each["daily_goal"]) for each in goals] == [(80_000, 500), (80_000, 0)]
