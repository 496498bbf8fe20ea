import pytest

from cocreate.accounts.models import User
from cocreate.documents.feedback.mentions import named_in
from tests.clients import read_to, received, until
from tests.teams.conftest import member
from tests.teams.test_comments import TEXT, comment


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("@Ann, and @ann again.", ["ann"]),
        ("@anna and @ann.lee.", ["anna", "ann.lee"]),
        ("@annabel, @ann.other and me@ann", []),
        ("请＠小明看看，@ann也看", ["小明", "ann"]),
        ("(@ann@example.org)", ["ann@example.org"]),
    ],
)
def test_whom_a_comment_names(text, expected):
    names = ["ann", "anna", "ann.lee", "小明", "ann@example.org"]
    assert named_in(text, {name: name for name in names}) == expected


def test_a_named_member_is_told_for_as_long_as_they_are_one(project, viewer, editor, owner, mails, client):
    User.objects.update(email="vi@example.org")
    document = project.add_document("Essay", TEXT)
    with viewer.socket() as socket:
        thread = comment(project, document, f"@vi too far? @ada @{owner.username}")
        read_to(received(socket), "notification")
    editor.api.ok("POST", f"/comments/{thread['id']}/replies", text="<b>@VI</b> 你看")
    second, first = viewer.api.items("/notifications")
    assert (first["comment"]["author"], first["document_id"], first["read"]) == ("ada", document["id"], False)
    assert project.api.items("/notifications") == editor.api.items("/notifications") == []

    until(lambda: len(mails) == 2)
    assert mails[0]["To"] == "vi@example.org"
    body = mails[1].get_payload(decode=True).decode()
    link = f"/inbox/{second['id']}"
    assert all(
        each in body for each in ("We walked out far.", "ed: <b>@VI</b> 你看", project.api.site + link)
    )
    client.force_login(User.objects.get(username="vi"))
    assert client.get(link).url == f"{project.path}?document={document['id']}&comment={thread['id']}"
    assert [each["read"] for each in viewer.api.items("/notifications")] == [True, False]
    viewer.api.ok("POST", "/notifications/read")
    assert all(each["read"] for each in viewer.api.items("/notifications"))
    assert "too far?" in client.get("/inbox").text

    project.api.ok("DELETE", member(project, "vi"))
    assert viewer.api.items("/notifications") == []
    assert "too far?" not in client.get("/inbox").text and client.get(link).status_code == 404
