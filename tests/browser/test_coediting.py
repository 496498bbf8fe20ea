"""Several people and the agent on one page."""

import json
from uuid import uuid4

import pytest
from django.test import Client
from playwright.sync_api import expect

from cocreate.accounts.models import User
from cocreate.documents.editing.saving import MAX_LENGTH
from cocreate.documents.live import editing
from cocreate.documents.models import Document, DocumentUpdate
from cocreate.projects.models import Membership
from tests.browser.conftest import editor
from tests.browser.network import cut_off, reconnect
from tests.clients import until
from tests.coediting.typist import Typist
from tests.scripted_model import Hold, says


@pytest.fixture
def browser_of(chromium, site, studio, project, faults):
    """A new editor of the project, in a browser of their own. Gives a function that opens a tab there."""
    contexts = []

    def browser_of(name):
        user = User.objects.create_user(name)
        Membership.objects.create(user=user, project_id=project.id, role="editor")
        (client := Client()).force_login(user)
        contexts.append(
            context := chromium.new_context(base_url=site, viewport={"width": 1400, "height": 800})
        )
        context.on("weberror", lambda error: faults.append(error.error))
        context.add_cookies(
            [{"name": key, "value": each.value, "url": site} for key, each in client.cookies.items()]
        )
        return lambda: studio(context.new_page())

    yield browser_of
    for context in contexts:
        context.close()


def state(page):
    return page.locator("#save-state")


def put_cursor(page, *, after):
    editor(page).focus()
    page.evaluate(
        """async (words) => {
            const { view, text } = (await import("/static/js/studio/page.js")).currentEditor();
            view.dispatch({ selection: { anchor: text.indexOf(words) + words.length } });
        }""",
        after,
    )


def compose(page, letters):
    ime = page.context.new_cdp_session(page)
    end = len(letters)
    ime.send("Input.imeSetComposition", {"text": letters, "selectionStart": end, "selectionEnd": end})
    return lambda word: ime.send("Input.insertText", {"text": word})


def test_three_people_and_the_agent_write_in_one_paragraph_and_every_word_is_there(
    studio, browser_of, project, model
):
    document = project.add_document("Doc", "😀 The tide came. 潮水。 Old end.")
    open_for_cai = browser_of("cai")
    ada, ben, cai = studio(), browser_of("ben")(), open_for_cai()
    for page, words in [(ada, "The"), (ben, "潮水"), (cai, "tide")]:
        put_cursor(page, after=words)
    expect(ada.locator("#present")).to_have_accessible_name("Also in this document: ben and cai")
    expect(ada.locator(".other-caret")).to_have_text(["ben", "cai"])

    cai.context.set_offline(True)
    cai.keyboard.type(" slowly")
    compose(cai, "manman")("慢慢")
    expect(state(cai)).to_have_text("Not saved yet")
    cai.close()
    expect(ada.locator(".other-caret")).to_have_text(["ben"])

    model.will(says("New", hold := Hold(), " end."), "Done.")
    selection = {"start": 21, "end": 29, "revision": 1}
    with project.stream("Renew it", document_id=document["id"], selection=selection) as events:
        hold.wait()
        commit = compose(ben, "laile")
        ada.keyboard.type(" spring")
        hold.release()
        assert list(events)[-1]["status"] == "success"
    expect(editor(ada)).to_have_text("😀 The spring tide came. 潮水laile。 New end.")
    commit("来了")
    ben.keyboard.insert_text("𠮷")
    ada.keyboard.type("'s")

    cai.context.set_offline(False)
    cai = open_for_cai()
    whole = "😀 The spring's tide slowly慢慢 came. 潮水来了𠮷。 New end."
    for page in (ada, ben, cai):
        expect(editor(page)).to_have_text(whole)
        expect(state(page)).to_have_text("Saved")
    assert project.texts()["Doc"] == whole
    assert {name for each in project.versions(document) for name in each["usernames"]} == {
        "ada",
        "ben",
        "cai",
    }

    for _ in range(6):
        ada.keyboard.press("Control+z")
    expect(editor(ben)).to_have_text("😀 The tide slowly慢慢 came. 潮水来了𠮷。 New end.")


@pytest.mark.slow
def test_typing_that_no_longer_fits_the_servers_state_is_merged_as_text(studio, project, writer):
    document = project.add_document("Doc", "A red fox.")
    page = studio()
    put_cursor(page, after="fox")
    page.keyboard.type(" ran")
    expect(state(page)).to_have_text("Saved")
    cut_off(page)
    page.keyboard.type(" far")
    expect(state(page)).to_have_text("Not saved yet")
    # As a restored backup does.
    project.save(document, "A grey fox ran.")
    DocumentUpdate.objects.update(epoch=uuid4())
    reconnect(page)
    expect(editor(page)).to_have_text("A grey fox ran far.")
    page.keyboard.type("ther")
    until(lambda: project.texts()["Doc"] == "A grey fox ran farther.")

    # What the release before live editing kept of a closed tab, whose last save had no answer.
    left = {"name": "Doc", "text": "A quick fox ran farther. 好", "member": str(Membership.objects.get().pk)}
    left["base"] = {"text": "A red fox ran farther.", "revision": Document.objects.get().revision}
    left["unanswered"] = {"text": "A quick fox ran farther.", "save_id": "1-2:7"}
    key = f"cocreate:{writer.pk}:{project.id}:unsaved:{document['id']}:1-2"
    page.evaluate("([key, value]) => localStorage.setItem(key, value)", [key, json.dumps(left)])
    page.reload()
    expect(editor(page)).to_have_text("A grey quick fox ran farther. 好")
    expect(state(page)).to_have_text("Saved")


def test_a_page_catches_up_on_a_lost_update_without_moving_its_cursor(studio, project, monkeypatch):
    document = project.add_document("Doc", "One two.")
    page = studio()
    put_cursor(page, after="One")
    with monkeypatch.context() as patch, Typist(project, document) as other:
        patch.setattr(editing, "announce_update", lambda *arguments: None)
        other.type(0, "好 ")
    expect(editor(page)).to_have_text("好 One two.")
    project.save(document, "好 Just One and three.")
    expect(editor(page)).to_contain_text("three")
    page.keyboard.type("!")
    until(lambda: project.texts()["Doc"] == "好 Just One! and three.")


@pytest.mark.slow
def test_what_the_server_cannot_take_is_named_and_saving_goes_on_once_it_is_undone(studio, project):
    project.add_document("Doc", "😀 Words.")
    page = studio()
    change = """async (changes) => (await import("/static/js/studio/page.js")).currentEditor().view.dispatch(
        { changes: { ...changes, insert: changes.insert ?? String.fromCharCode(0xde01) } })"""
    # Only the second half of the emoji, which Yjs cannot hold.
    page.evaluate(change, {"from": 1, "to": 2})
    until(lambda: project.texts()["Doc"] == "😁 Words.")
    for insert, cause in [("\0", "U+0000"), (("x" * 999 + "\n") * (MAX_LENGTH // 1000), "the limit is")]:
        page.evaluate(change, {"from": 0, "insert": insert})
        expect(page.locator("#problem")).to_contain_text(cause)
        expect(state(page)).to_have_text("Not saved yet")
        editor(page).press("Control+z")
        expect(state(page)).to_have_text("Saved")
    page.evaluate(change, {"from": 0, "insert": "长\n" * 100_000})
    until(lambda: project.texts()["Doc"] == "长\n" * 100_000 + "😁 Words.")
