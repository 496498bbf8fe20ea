"""A small studio as a release left it, which every later release must open.

`make release-fixture NAME=…` writes one. Once its release is out, it is never written again.
"""

import json
import sqlite3
import sys
import tempfile
from contextlib import closing
from pathlib import Path
from zipfile import ZIP_DEFLATED, ZipFile

from langgraph_sdk import get_sync_client

from tests.clients import Api, ProjectApi
from tests.processes import ROOT, Installation
from tests.scripted_model import ScriptedModel, answers, calls, notes, says

FOLDER = Path(__file__).parent
SAMPLES = sorted(FOLDER.glob("*.zip"))
PICTURE = (ROOT / "tests/files/samples/buoy.png").read_bytes()
MODEL_KEY = "sk-not-a-real-key"
SAVE_MODEL = """
from cocreate.llm.models import ModelProfile
ModelProfile.objects.create(provider="openai", name="scripted", base_url={!r}, api_key={!r}, window=32000, active=True)
"""


def _only(names, rows):
    """A later release may add fields."""
    return [{name: row[name] for name in names.split()} for row in rows]


def contents(project):
    """What a writer would miss."""
    api = project.api
    documents = api.items(f"{project.path}/documents")
    reports = [one for each in documents for one in api.items(f"/documents/{each['id']}/reports")]
    drafts = [api.ok("GET", f"/drafts/{one}") for each in documents for one in project.page(each)["drafts"]]
    files = [api.ok("GET", f"/attachments/{each['id']}") for each in api.items(f"{project.path}/attachments")]
    return {
        "versions": {each["name"]: [one["text"] for one in project.versions(each)] for each in documents},
        "suggestions": [list(one) for each in documents for one in project.suggestions(each)],
        "messages": [list(each) for mode in ("assistant", "critic") for each in project.messages(mode)],
        "memories": project.memories(),
        "comments": [
            one["text"]
            for each in documents
            for one in project.api.items(f"/documents/{each['id']}/comments")
        ],
        "views": _only(
            "content quote source_mode", [each for each in project.memory_items() if each["is_view"]]
        ),
        "profiles": _only("name voice audience avoid sample", api.items("/profiles")),
        "reports": _only("version_number score", reports),
        "verdicts": _only("key score summary", [one for each in reports for one in each["verdicts"]]),
        "findings": _only(
            "quote severity remarks fix", [one for each in reports for one in each["findings"]]
        ),
        "attachments": _only("name text", files),
        "drafts": _only("hold text", drafts),
        "tokens": _only("name", api.items("/tokens")),
        "members": _only("username role", api.items(f"{project.path}/members")),
    }


class Sample:
    """Unpacked into an installation's data folder, with its saved model pointed at `model`."""

    def __init__(self, path, installation, model):
        self.folder, self.model = Path(installation.env["COCREATE_DATA_DIR"]), model
        installation.forks = True
        with ZipFile(path) as archive:
            archive.extractall(self.folder)
        self.about = json.loads((self.folder / "sample.json").read_text())
        self.sql("UPDATE llm_modelprofile SET base_url = ?", model.url)

    def sql(self, statement, *values):
        with closing(sqlite3.connect(self.folder / "cocreate.sqlite3")) as database, database:
            return database.execute(statement, values).fetchall()

    def project(self, server):
        return ProjectApi(Api(server.url, self.about["token"], 90), self.about["project"])

    def require_whole(self, server):
        project = self.project(server)
        found = contents(project)
        assert {name: found[name] for name in self.about["contents"]} == self.about["contents"]
        assert project.api.get(server.url + self.about["image"]).content == PICTURE
        if token := self.about.get("editor_token"):
            editor = ProjectApi(Api(server.url, token, 90), project.id)
            assert contents(editor)["attachments"] == found["attachments"]
        self.model.will("Still here.")
        assert project.chat("Thanks.")["reply"] == "Still here."
        assert self.model.requests[-1]["key"] == MODEL_KEY


def _fill(installation, model):
    server = installation.serve()
    token = installation.run("token", "ada", "--create").stdout.strip()
    installation.run("shell", "-c", SAVE_MODEL.format(model.url, MODEL_KEY)).check_returncode()
    project = Api(server.url, token, 90).project("Harbour 港")
    image = project.api.post(f"{project.path}/images", files={"file": ("buoy.png", PICTURE)}).json()["url"]
    document = project.add_document("第一章", "The tide came in.")
    project.save(document, f"The tide came in. 潮水来了。🌊\n\n![Buoy]({image})\n")
    project.api.ok("POST", f"/documents/{document['id']}/comments", text="Which tide?", start=0, end=8)
    project.api.ok("POST", f"{project.path}/invitations", role="viewer")
    with get_sync_client(url=server.url, api_key=token) as client:
        client.store.put_item(["notes"], "tide", {"height": 1.5, "named": None})
        client.threads.create()
    project.remember("Use British spelling.")
    model.will("Noted.")
    model.will_reflect(notes("Write briefly."))
    project.chat("Be brief.")
    project.memories(90)
    model.will(
        calls("edit_field", name="第一章", edits=[{"find": "came in", "replace": "rose"}]), "One idea."
    )
    project.chat("What is weak?", mode="critic")
    _add_profile_and_file(project, model)
    _add_criticism_and_draft(project, model)
    editor = installation.run("token", "ed", "--create").stdout.strip()
    invitation = project.api.ok("POST", f"{project.path}/invitations", role="editor")
    Api(server.url, editor, 90).ok("POST", "/join", secret=invitation["secret"])
    about = {"token": token, "editor_token": editor, "project": project.id, "image": image}
    about["contents"] = contents(project)
    assert all(about["contents"].values()), about
    server.interrupt()
    return about


def _add_profile_and_file(project, model):
    voice = {
        "voice": "Dry.",
        "audience": "Sailors.",
        "avoid": "Puns.",
        "sample": "We left at dawn.\n\n天亮了。",
    }
    profile = project.api.ok("POST", "/profiles", name="Log book", **voice)
    project.api.ok("PATCH", project.path, creator_profile_id=profile["id"])
    model.will("At six.")
    project.chat("When is high water?", attachments=[project.attach("tides.txt", "High water at six.")["id"]])
    project.settle()


def _add_criticism_and_draft(project, model):
    pitch = project.add_document("Pitch", "Sailing is easy. Anyone can cross by Friday. Buy a boat.")
    findings = [
        {
            "quote": "Anyone can cross by Friday.",
            "problem": "False.",
            "severity": "serious",
            "fix": "Few cross.",
        },
        {"quote": "Buy a boat.", "problem": "Pushy.", "severity": "minor", "fix": ""},
        {"quote": "Sailing is easy.", "problem": "Flat.", "severity": "moderate", "fix": "Sailing is easy."},
    ]
    model.will(answers(score=4, summary="It promises too much.", findings=findings))
    project.chat(document_id=pitch["id"], review=["coach"])
    project.settle()
    fault = "The opening is far too slow."
    model.will(f"Thank you for sending this over, I have read it twice and with care. {fault}")
    model.will_reflect(answers(findings=[fault]))
    project.chat("What of the Pitch?", mode="critic")
    project.settle()
    model.will(says("A new beginning, and", finish="length"))
    project.chat(document_id=pitch["id"], next="rewriteArtifact", mode="creative")
    project.settle()


def write(name):
    model = ScriptedModel()
    with (
        tempfile.TemporaryDirectory() as folder,
        Installation(Path(folder)) as installation,
    ):
        about, data = _fill(installation, model), Path(folder, "data")
        with closing(sqlite3.connect(data / "cocreate.sqlite3")) as database:
            database.execute("VACUUM")
        with ZipFile(FOLDER / f"{name}.zip", "w", ZIP_DEFLATED) as archive:
            archive.writestr("sample.json", json.dumps(about, indent=1))
            for path in [data / "cocreate.sqlite3", data / "secret_key", *data.glob("files/**/*.*")]:
                archive.write(path, path.relative_to(data))
    model.close()


if __name__ == "__main__":
    write(sys.argv[1])
