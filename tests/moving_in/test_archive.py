import json
import re
from io import BytesIO
from zipfile import ZipFile

import pytest
from django.apps import apps

from agents.review.models import Report
from cocreate.accounts.models import User
from cocreate.documents.models import (
    CitationStyle,
    Comment,
    Document,
    ExportSettings,
    Image,
    Suggestion,
    Version,
)
from cocreate.projects.models import Project
from cocreate.story.models import Story
from cocreate.user_data.archive.column_values import TYPES
from cocreate.user_data.archive.tables import LEFT_OUT, TABLES
from memory.models import MemoryItem
from tests.clients import ProjectApi
from tests.moving_in.exports import zipped
from tests.scripted_model import calls
from tests.teams.stock import PICTURE, everything, stock


def test_every_table_and_column_of_a_project_travels_or_is_listed_as_left_out():
    hanging, tables = {Project}, apps.get_models(include_auto_created=True)
    while (
        more := {
            each
            for each in tables
            if any(field.related_model in hanging for field in each._meta.concrete_fields)
        }
        - hanging
    ):
        hanging |= more
    archived = [table.label for table in TABLES]
    assert {each._meta.label for each in hanging} == {*archived, *LEFT_OUT}
    for at, table in enumerate(TABLES):
        columns = {each.name for each in table.model._meta.concrete_fields} - {"id", "created_at"}
        assert sorted(columns) == sorted(f"{table.fields} {table.without}".split()), table.label
        for column in table.columns:
            assert column.get_internal_type() in TYPES or column.name in table.shapes, column
            if column.is_relation:
                assert column.related_model._meta.label in (archived if column.null else archived[:at]), (
                    column
                )


def archive_of(project, **query):
    response = project.api.get(f"{project.path}/archive", params=query)
    with ZipFile(BytesIO(response.content)) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def post(api, files):
    return api.post("/projects/import", files={"file": ("book.zip", zipped(files))})


def arrive(api, files):
    response = post(api, files)
    assert response.status_code == 201, response.text
    return ProjectApi(api, response.json()["id"]), response.json()["warnings"]


def changed(files, table, **values):
    path = f"data/{table}.jsonl"
    rows = [{**json.loads(line), **values} for line in files[path].splitlines()]
    return {**files, path: "\n".join(map(json.dumps, rows))}


@pytest.fixture
def newcomer(api_of):
    return api_of(User.objects.create_user("newcomer"))


def test_a_project_moves_whole_and_without_what_is_private(project, editor, model, newcomer):
    api, path = project.api, project.path
    phase = api.ok("POST", f"{path}/phases", name="Draft", guidance="Slowly")
    url = api.post(f"{path}/images", files={"file": ("a.png", PICTURE)}).json()["url"]
    outline = project.add_document("Outline", f"![]({url})", phase_id=phase["id"])
    text = f"![A buoy]({url}) The tide 😀 turns."
    chapter = project.add_document("Chapter", "First", brief="Tides", builds_on=[outline["id"]])
    editor.save(chapter, text)
    at = text.index("turns")
    comment = editor.api.ok("POST", f"/documents/{chapter['id']}/comments", text="Why?", start=at, end=at + 5)
    api.ok("POST", f"/comments/{comment['id']}/replies", text="The moon.")
    editor.api.ok("POST", f"/documents/{chapter['id']}/suggestions", start=at, old="turns", new="ebbs")
    project.attach("notes.txt", "Tide tables")
    project.attach("buoy.png", PICTURE)
    editor.remember("Chapter is in the present tense.")
    model.will(calls("generate_field_content", name="Poem", instruction="SECRET wish"), "A poem.", "Done.")
    editor.chat("SECRET talk")
    editor.attach("SECRET.txt", "SECRET file", conversation_id=editor.conversation()["id"])
    editor.api.ok("POST", "/memories", content="SECRET habit")
    editor.api.ok("POST", f"{path}/memories/from-list", text="SECRET proposal")
    MemoryItem.objects.update(quote="SECRET quote")
    project.settle()

    files = archive_of(project, private=True)
    everything_in_it = b"".join(files.values())
    assert b"SECRET" not in everything_in_it
    assert not any(str(pk).encode() in everything_in_it for pk in User.objects.values_list("pk", flat=True))
    moved, warnings = arrive(newcomer, {f"Unpacked/{name}": data for name, data in files.items()})
    assert not warnings and newcomer.ok("GET", moved.path)["name"] == "Newsletter"
    assert newcomer.ok("GET", moved.path)["current_phase_id"] == moved.phases()["Draft"] != phase["id"]
    assert [each["username"] for each in newcomer.items(f"{moved.path}/members")] == ["newcomer"]
    assert list(moved.texts()) == list(project.texts())
    here = moved.page(moved.documents()["Chapter"])
    image = re.search(r"/api/v1(/images/[\w-]+)", here["text"])
    assert here["text"].replace(image[0], url) == text and newcomer.get(image[1]).content == PICTURE
    assert (here["brief"], here["builds_on"]) == ("Tides", [moved.documents()["Outline"]["id"]])
    sources = Document.objects.get(pk=here["id"])
    assert sources.basis == sources.present_basis()
    versions = [(each["author"], each["username"], each["created_at"]) for each in moved.versions(here)]
    assert versions == [(each["author"], None, each["created_at"]) for each in project.versions(chapter)]
    (thread,) = newcomer.items(f"/documents/{here['id']}/comments")
    assert (thread["author"], thread["start"], thread["replies"][0]["text"]) == ("ed", at, "The moon.")
    assert not Comment.objects.filter(document=here["id"], user__isnull=False).exists()
    assert [each["name"] for each in newcomer.items(f"{moved.path}/attachments")] == ["notes.txt", "buoy.png"]
    (memory,) = moved.memory_items()
    assert memory["content"] == "Chapter is in the present tense."
    assert len(newcomer.items(f"/memories/{memory['id']}/history")) == 1
    newcomer.ok("POST", f"/suggestions/{here['suggestions'][0]['id']}/accept")
    assert moved.page(here)["text"].endswith("ebbs.") and project.page(chapter)["text"] == text


def test_history_and_reviews_travel_and_the_exporters_private_ones_only_on_request(
    project, editor, writer, newcomer
):
    api, path = project.api, project.path
    document = project.add_document("Tides", "The tide turns.")
    memory = api.ok("POST", "/memories", content="SECRET while it was global")
    api.ok("PATCH", f"/memories/{memory['id']}", content="No adverbs.")
    api.ok("POST", f"/memories/{memory['id']}/move", project_id=project.id)
    MemoryItem.objects.update(quote="my own words")
    api.ok("PATCH", f"/memories/{memory['id']}", content="Few adverbs.")
    api.ok("POST", f"{path}/memories/from-list", text="Not approved yet.")
    for score, private_to in ((5.5, ""), (6, writer.pk), (7, User.objects.get(username="ed").pk)):
        words = {5.5: "Slow", 6: "my own review", 7: "SECRET"}[score]
        verdict = {"key": "coach", "name": "Coach", "score": score, "summary": words, "error": ""}
        verdicts = [{**verdict, "private_to": str(private_to)}]
        report = Version.objects.get().reports.create(score=score, verdicts=verdicts)
        remarks = [{"judge": "Coach", "problem": words}]
        report.findings.create(rank=1, severity=2, remarks=remarks, quote="turns", start=9, fix="ebbs")

    shared = archive_of(project)
    assert not re.search(b"SECRET|my own|approved yet", b"".join(shared.values()))
    handed_on, warnings = arrive(editor.api, shared)
    assert handed_on.memories() == ["Few adverbs."] and not warnings
    reports = editor.api.items(f"/documents/{handed_on.documents()['Tides']['id']}/reports")
    assert [each["score"] for each in reports] == [5.5]

    files = archive_of(project, private=True)
    assert not any(each in b"".join(files.values()) for each in (b"SECRET", str(writer.pk).encode()))
    assert not re.search(b"my own|approved yet", b"".join(archive_of(editor, private=True).values()))
    moved, warnings = arrive(newcomer, files)
    (here,) = moved.memory_items()
    history = newcomer.items(f"/memories/{here['id']}/history")
    assert [each["content"] for each in history] == ["No adverbs.", "Few adverbs."]
    assert here["quote"] == "my own words" and not warnings
    newcomer.ok("POST", f"/memory-changes/{history[-1]['id']}/undo")
    assert (moved.memories(), project.memories()) == (["No adverbs."], ["Few adverbs."])
    assert [each["private"] for each in newcomer.items(f"{moved.path}/memories?status=proposed")] == [True]
    reports = newcomer.items(f"/documents/{moved.documents()['Tides']['id']}/reports")
    assert [each["verdicts"] for each in reports] == [
        each["verdicts"] for each in api.items(f"/documents/{document['id']}/reports")
    ]
    owners = [each.private_to for each in Report.objects.filter(version__document__project=moved.id)]
    assert owners == [User.objects.get(username="newcomer").pk, None]
    assert newcomer.ok("POST", f"/findings/{reports[0]['findings'][0]['id']}/suggest")["new"] == "ebbs"


def test_a_books_settings_references_translations_and_notes_travel(project, newcomer):
    api, path = project.api, project.path
    original, german = project.add_document("Tides", "The tide turns."), project.add_document("Ebbe", "Ebbe.")
    api.ok("PUT", f"/documents/{german['id']}/translation", original_id=original["id"], language="German")
    project.save(original, "The tide turns late.")
    api.ok("PATCH", f"/documents/{original['id']}", word_goal=900)
    api.ok("PATCH", f"{path}/goals", word_goal=50_000)
    api.ok("PATCH", f"{path}/export-settings", paper="letter", author="Jo", language="en-IE")
    api.post(f"{path}/cover", files={"file": ("a.png", PICTURE)})
    api.ok("POST", f"{path}/references", title="Tide tables", key="tides")
    api.ok("PUT", f"{path}/citation-style", name="mla")
    api.ok("PUT", f"/documents/{original['id']}/synopsis", synopsis="It turns.")
    story = Story.objects.get()
    noted = {"document_id": original["id"], "start": 0, "anchor": "a1", "text": "Late", "quote": "The tide"}
    story.facts.create(subject=story.subjects.create(name="Tide", kind="term"), corrected=True, **noted)

    def seen(one):
        routes = [
            "export-settings",
            "references",
            "citation-style",
            "manuscript",
            "story/synopses",
            "story/notes",
        ]
        paths = [f"{one.path}/{each}" for each in routes]
        answers = [
            one.api.ok("GET", each)
            for each in [*paths, f"/documents/{one.documents()['Ebbe']['id']}/translation"]
        ]
        return json.loads(re.sub(r"\w{8}(-\w{4}){3}-\w{12}", "ID", json.dumps(answers)))

    moved, warnings = arrive(newcomer, archive_of(project))
    assert seen(moved) == seen(project) and not warnings
    kept = Story.objects.get(project=moved.id)
    assert (kept.user.username, kept.agreed_model) == ("newcomer", "")


def test_an_archive_can_set_nothing_that_its_importer_could_not(project, model, newcomer, writer):
    ids = stock(project, model)
    files, before = archive_of(project, private=True), everything()
    copy, warnings = arrive(newcomer, files)
    lines = [
        {name: data.count(b"\n") for name, data in each.items() if "data/" in name}
        for each in (files, archive_of(copy, private=True))
    ]
    assert lines[0] == lines[1] and not warnings
    forged = changed(files, "documents.version", user=str(writer.pk), user_id=str(writer.pk), sealed=False)
    forged = changed(
        forged, "documents.document", project=project.id, text=f"![](/api/v1/images/{ids['token_id']})"
    )
    forged = changed(forged, "documents.comment", status="waiting", end=10**6)
    forged = changed(forged, "documents.image", file="../secret_key", content_type="text/html")
    forged = changed(forged, "memory.memoryitem", content="The key is sk-" + "a1b2c3d4" * 4)
    forged = changed(forged, "research.source", url="javascript:alert(1)")
    own_project = {"id": ids["run_id"], "project": project.id}
    style = {**own_project, "name": "uploaded", "uploaded_title": "Mine", "uploaded_csl": "<!DOCTYPE style>"}
    template = {
        **own_project,
        "language": '")#read("',
        "word_template_name": "t.docx",
        "word_template": "AAAA",
    }
    forged |= {"data/documents.citationstyle.jsonl": style, "data/documents.exportsettings.jsonl": template}
    forged["data/projects.membership.jsonl"] = json.dumps({"user": str(writer.pk), "role": "owner"})
    moved, warnings = arrive(newcomer, forged)
    for label, rows in everything(but=["accounts.RateLimitCounter", "db.Revision"]).items():
        assert all(row in rows for row in before[label]), label
    assert project.api.get(moved.path).status_code == 404
    own = {"document__project": moved.id}
    assert set(Version.objects.filter(**own).values_list("user__username", "sealed")) == {
        (None, True),
        ("newcomer", True),
    }
    assert list(Comment.objects.filter(**own).values_list("status", "end")) == [("", 0)]
    assert list(Suggestion.objects.filter(**own).values_list("status", "by_person")) == [("stale", True)]
    image = Image.objects.get(project=moved.id)
    assert (image.file.name, image.content_type) == (f"images/{image.pk}.png", "image/png")
    assert ExportSettings.objects.values_list("language", "word_template_name").get(project=moved.id) == (
        "",
        "",
    )
    assert CitationStyle.objects.values_list("name", "uploaded_csl").get(project=moved.id) == ("apa", "")
    assert not moved.memories() and not newcomer.items(f"{moved.path}/sources")
    assert all(
        any(cause in each for each in warnings)
        for cause in ("A memory", "A source", "projects.membership", "t.docx", "Mine")
    )

    images, versions = Image.objects.count(), files["data/documents.version.jsonl"]
    for faulty, cause in [
        ({"a.md": "x"}, "not the archive of a project"),
        ({**files, "cocreate-project.json": {"format": 2}}, "newer Cocreate"),
        (changed(files, "documents.document", kind="binary"), "documents.document.jsonl:1: kind"),
        (changed(files, "documents.document", name="x" * 201), "the limit is 200"),
        (changed(files, "documents.version", number=2**40), "number"),
        ({**files, "data/documents.version.jsonl": versions.replace(b'"number"', b'"n"')}, "number"),
        (changed(files, "review.report", verdicts=[]), "verdicts"),
        (changed(files, "review.finding", severity=9), "severity"),
        (changed(files, "projects.phase", name=" "), "name is empty"),
        (changed(files, "documents.comment", text="\x00"), "cannot be stored"),
        ({**files, "data/documents.version.jsonl": versions * 2}, "twice"),
        ({**files, "data/documents.version.jsonl": versions[:-9]}, "documents.version.jsonl:1"),
    ]:
        response = post(newcomer, faulty)
        assert response.status_code == 422 and cause in response.json()["detail"], (cause, response.text)
    assert (Project.objects.count(), Image.objects.count()) == (3, images)
