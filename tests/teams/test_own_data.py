import re
from io import BytesIO
from pathlib import Path
from zipfile import ZipFile

from django.apps import apps
from django.conf import settings

from cocreate.accounts.models import User
from cocreate.documents.models import Image
from cocreate.projects.models import Project
from cocreate.user_data.account_export import OWN_ROWS
from memory.job_queue import jobs_of
from tests.conftest import PASSWORD
from tests.memory.conftest import FIVE
from tests.scripted_model import notes
from tests.teams.conftest import member
from tests.teams.stock import PICTURE, everything


def test_a_user_takes_their_data_and_leaves_only_what_was_shared(project, editor, model):
    api, alone = project.api, project.api.project("../Diary")
    alone.add_document("Monday", "SECRET diary")
    api.post(f"{alone.path}/images", files={"file": ("a.png", PICTURE)})
    picture = Path(Image.objects.get().file.path)
    api.ok("POST", "/memories", content="SECRET habit")
    api.ok("POST", "/modes", name="mine", system_prompt="SECRET prompt")
    document = project.add_document("Essay", "Old.")
    model.will("Noted.", "New.", "Done.", "THEIRS too.")
    model.will_reflect(notes(FIVE))
    project.chat("The course has 5 modules, SECRET.", mode="mine")
    project.chat("SECRET reason", document_id=document["id"], next="rewriteArtifact")
    editor.chat("THEIRS")
    api.ok("POST", f"/documents/{document['id']}/comments", text="A remark.", start=0, end=3)
    project.settle()

    archive = ZipFile(BytesIO(api.get("/account/export").content))
    files = {name: archive.read(name).decode(errors="replace") for name in archive.namelist()}
    assert files["projects/2 .._Diary/documents/Monday.md"] == "SECRET diary"
    assert f"projects/2 .._Diary/documents/images/{picture.name}" in files
    for words in ("SECRET habit", "SECRET prompt", "modules, SECRET", "A remark.", "Old."):
        assert words in str(files)
    ada = User.objects.get(username="ada")
    assert not [each for each in ("THEIRS", ada.password, ada.tokens.get().digest) if each in str(files)]

    sure = {"username": "ada", "password": PASSWORD}
    assert "Type your username" in api.refusal("POST", "/account/delete", password=PASSWORD, username="")
    assert "current password" in api.refusal("POST", "/account/delete", password="no", username="ada")
    assert "an owner of “Newsletter”" in api.refusal("POST", "/account/delete", **sure)
    assert alone.texts() == {"Monday": "SECRET diary"}
    api.ok("PATCH", member(project, "ed"), role="owner")
    api.ok("POST", "/account/delete", **sure)

    assert api.get("/projects").status_code == 401
    assert "SECRET" not in str(everything()) and not picture.exists()
    assert (editor.texts(), len(editor.versions(document))) == ({"Essay": "New."}, 2)
    assert [(each["content"], each["author"]) for each in editor.memory_items()] == [(FIVE, None)]
    assert editor.api.items(f"/documents/{document['id']}/comments")[0]["text"] == "A remark."


def test_the_studio_keeps_an_owner_and_the_admin_deletes_in_the_same_way(project, writer, owner, client):
    client.force_login(owner)
    page = client.post("/settings/account/delete", {"username": "owner", "password": PASSWORD}, follow=True)
    assert "would have no owner" in page.text
    project.api.ok("POST", "/memories", content="SECRET habit")
    client.post(f"/admin/accounts/user/{writer.pk}/delete/", {"post": "yes"})
    assert list(User.objects.all()) == [owner]
    assert "SECRET" not in str(everything()) and "Newsletter" not in str(everything())


def test_the_admin_lists_the_projects_that_go_with_a_user(project, editor, writer, owner, client):
    client.force_login(owner)
    project.api.project("Diary").add_document("Monday")
    project.api.ok("POST", "/memories", content="No adverbs.")

    def listed(page):
        return re.findall(r"<li>(?:Project|Document|Memory): ([^<\n]+)", page.text)

    assert listed(client.get(f"/admin/accounts/user/{writer.pk}/delete/")) == [
        "Diary",
        "Monday",
        "No adverbs.",
    ]
    both = {"action": "delete_selected", "_selected_action": [writer.pk, User.objects.get(username="ed").pk]}
    assert {"Diary", "Newsletter"} < set(listed(client.post("/admin/accounts/user/", both)))
    client.post("/admin/accounts/user/", {**both, "post": "yes"})
    assert (list(User.objects.all()), Project.objects.count()) == ([owner], 0)


def test_a_project_that_the_admin_deletes_takes_its_images_and_jobs_along(project, owner, client, model):
    project.api.post(f"{project.path}/images", files={"file": ("a.png", PICTURE)})
    picture = Path(Image.objects.get().file.path)
    model.will("Hello.")
    project.chat("Hi")
    project.settle()
    client.force_login(owner)
    client.post(f"/admin/projects/project/{project.id}/delete/", {"post": "yes"})
    assert not (Project.objects.exists() or picture.exists() or jobs_of(project.id).exists())


def test_no_table_that_names_a_user_is_forgotten_in_the_export():
    naming = {
        model._meta.label
        for model in apps.get_models()
        if any(field.related_model is User for field in model._meta.concrete_fields)
    }
    in_part = {"documents.Draft", "documents.Version"}
    not_the_users = {"account.EmailAddress", "admin.LogEntry", "documents.Suggestion"}
    # Names its user for some seconds, and is exported as the text and the version that it goes into.
    passing = {"documents.DocumentUpdate"}
    assert naming - {*OWN_ROWS, *settings.EXPORTED_ROWS} == in_part | not_the_users | passing
