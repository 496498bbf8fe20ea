"""Who may type, and what an update may be."""

from base64 import b64decode
from uuid import uuid4

import pytest
from pycrdt import Doc, Map, Text
from websockets.exceptions import ConnectionClosed, InvalidStatus

from cocreate.accounts.models import ApiToken, User
from cocreate.documents.editing.saving import MAX_LENGTH
from cocreate.projects.models import Membership
from tests.clients import ProjectApi
from tests.coediting.typist import Typist, live_socket
from tests.teams.conftest import member


def test_the_role_and_the_login_are_checked_on_each_update(project, editor):
    document = project.add_document("Doc", "Ours.")
    membership = Membership.objects.filter(user__username="ed")
    with Typist(editor, document) as ed:
        ed.type(0, "Ed. ")
        ed.edit(0, 0, "Late. ")
        membership.update(role="viewer")
        assert ed.offer()["status"] == editor.api.post(ed.path, json=ed.body()).status_code == 403
        membership.update(role="editor")
        assert ed.offer(member_id=str(uuid4()))["status"] == 403
        project.api.ok("DELETE", f"/documents/{document['id']}")
        assert ed.offer()["status"] == 404
        project.api.ok("PATCH", f"/documents/{document['id']}", binned=False)
        ApiToken.objects.filter(user__username="ed").delete()
        assert ed.offer()["status"] == 403
    assert project.texts() == {"Doc": "Ed. Ours."}


def test_only_members_hear_what_is_typed(project, viewer, api_of):
    document = project.add_document("Doc")
    outsider = api_of(User.objects.create_user("outsider"))
    for headers in ({}, None):
        with pytest.raises(InvalidStatus), live_socket(ProjectApi(outsider, project.id), headers):
            pass
    own = outsider.project()
    with Typist(project, document) as ada, Typist(viewer, document) as vi:
        with Typist(own, own.add_document("Own")) as stranger:
            stranger.edit(0, 0, "Mine")
            assert stranger.offer(document_id=document["id"], epoch=ada.epoch)["status"] == 404
        ada.type(0, "Open. ")
        vi.hears("Open. ")
        project.api.ok("DELETE", member(project, "vi"))
        ada.type(6, "Secret.")
        with pytest.raises(ConnectionClosed):
            vi.hears("Open. Secret.")


def made_by(state, change):
    doc = Doc(client_id=7)
    doc.apply_update(state)
    before = doc.get_state()
    change(doc, doc.get("text", type=Text))
    return doc.get_update(before)


def test_a_bad_update_is_refused_with_its_cause_and_harms_nothing(project):
    document = project.add_document("Doc", "a😀b")
    with Typist(project, document) as ada:
        state = b64decode(project.api.ok("GET", ada.path)["state"])
        good = made_by(state, lambda doc, text: text.insert(0, "good"))
        bad = {
            "ends too early": [b"", good[:-1], good[:9]],
            "after its end": [good + b"\0"],
            "too many parts": [b"\xff\xff\xff\xff\x0f"],
            "too large": [b"\xff" * 20],
            "not UTF-8": [good.replace(b"good", b"\xed\xa0\x80d")],
            "U+000D or U+0000": [good.replace(b"good", b"go\r\n"), good.replace(b"good", b"goo\0")],
            "other than plain text": [
                made_by(state, lambda doc, text: text.insert_embed(0, {"a": 1})),
                made_by(state, lambda doc, text: text.format(0, 1, {"bold": True})),
                made_by(state, lambda doc, text: doc.get("text2", type=Map).update({"a": 1})),
            ],
            "other than “text”": [
                made_by(state, lambda doc, text: doc.get("more", type=Text).insert(0, "x"))
            ],
            # Client 7 from clock 5; after a unit of client 9; after itself; and deleting what is not there.
            "is missing": [
                bytes([1, 1, 7, 5, 0x84, 0, 0, 1, 120, 0]),
                bytes([1, 1, 7, 0, 0x84, 9, 0, 1, 120, 0]),
                bytes([1, 1, 7, 0, 0x84, 7, 0, 1, 120, 0]),
                bytes([0, 1, 0, 1, 3, 9]),
            ],
            # Deleting either half of the emoji, and typing between them.
            "character in two": [
                bytes([0, 1, 0, 1, 1, 1]),
                bytes([0, 1, 0, 1, 2, 1]),
                bytes([1, 1, 7, 0, 0xC4, 0, 1, 0, 2, 1, 120, 0]),
            ],
        }
        for cause, updates in bad.items():
            for update in updates:
                answer = ada.offer(update)
                assert answer.get("status") == 422 and cause in answer["message"], (update, answer)
        assert ada.offer(good, epoch=str(uuid4()))["status"] == 409
        assert ada.offer(good, document_id="none")["status"] == 422
        assert "larger than 1 MB" in project.api.refusal("POST", ada.path, **ada.body(bytes(2**20 + 1)))
        assert ada.type(3, "!")["revision"] == 2
    assert Typist(project, document).text == project.texts()["Doc"] == "a😀b!"


def test_typing_stops_at_the_limit_of_a_document(project):
    document = project.add_document("Doc", "x" * (MAX_LENGTH - 1))
    with Typist(project, document) as ada:
        ada.type(0, "😀")
        ada.edit(0, 0, "y")
        assert "the limit is 2000000" in ada.offer()["message"]
        ada.edit(5, 6)
        ada.send()
    assert project.page(document)["text"][:3] == "y😀x"
