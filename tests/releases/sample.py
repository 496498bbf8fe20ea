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
from tests.scripted_model import ScriptedModel, calls, notes

FOLDER = Path(__file__).parent
SAMPLES = sorted(FOLDER.glob("*.zip"))
PICTURE = (ROOT / "tests/files/samples/buoy.png").read_bytes()
MODEL_KEY = "sk-not-a-real-key"
SAVE_MODEL = """
from cocreate.llm.models import ModelProfile
ModelProfile.objects.create(provider="openai", name="scripted", base_url={!r}, api_key={!r}, window=32000, active=True)
"""


def contents(project):
    """What a writer would miss."""
    documents = project.api.items(f"{project.path}/documents")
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
    }


class Sample:
    """Unpacked into an installation's data folder, with its saved model pointed at `model`."""

    def __init__(self, path, installation, model):
        self.folder, self.model = Path(installation.env["COCREATE_DATA_DIR"]), model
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
    about = {"token": token, "project": project.id, "image": image, "contents": contents(project)}
    assert all(about["contents"].values()), about
    server.interrupt()
    return about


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
