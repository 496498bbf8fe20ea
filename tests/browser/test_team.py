import pytest
from playwright.sync_api import expect

from cocreate.projects.members import announce_members
from cocreate.projects.models import Membership
from tests.browser.conftest import editor
from tests.browser.network import cut_off, reconnect
from tests.clients import until
from tests.conftest import PASSWORD


def unsaved(page):
    return page.get_by_role("alert").filter(has_text="was not saved")


@pytest.mark.parametrize("closes_tab", [False, True])
@pytest.mark.slow
def test_typing_from_before_a_removal_stays_out_after_a_new_invitation(studio, project, writer, closes_tab):
    project.add_document("Essay", "Ours.")
    page = studio()
    cut_off(page)
    Membership.objects.filter(user=writer).delete()
    editor(page).press("End")
    page.keyboard.insert_text(" Cut off.")
    expect(page.locator("#save-state")).to_have_text("Not saved yet")
    if closes_tab:
        page.goto("/health")
    Membership.objects.create(user=writer, project_id=project.id)
    if closes_tab:
        page.context.unroute_all()
        studio()
    else:
        reconnect(page)
    expect(unsaved(page)).to_contain_text("Ours. Cut off.")
    assert project.texts() == {"Essay": "Ours."}

    announce_members(project.id)
    expect(editor(page)).to_have_text("Ours.")
    editor(page).press("End")
    page.keyboard.insert_text(" Back.")
    until(lambda: project.texts()["Essay"] == "Ours. Back.")
    expect(unsaved(page)).to_contain_text("Ours. Cut off.")


@pytest.mark.slow
def test_a_demoted_editor_copies_out_what_was_not_saved(studio, project, writer, context):
    document = project.add_document("Essay", "Ours.\n\nEnd.")
    page = studio()
    member = Membership.objects.filter(user=writer)
    member.update(role="viewer")
    editor(page).press("End")
    page.keyboard.insert_text(" Too late.")
    expect(unsaved(page)).to_contain_text("Ours. Too late.")
    announce_members(project.id)
    expect(page.locator("#sharing-note")).to_contain_text("You are a viewer")
    expect(editor(page)).to_have_text("Ours.End.")
    expect(page.locator("#save-state")).to_have_text("Not saved")

    member.update(role="editor")
    studio()
    context.grant_permissions(["clipboard-read", "clipboard-write"])
    page.get_by_role("button", name="Copy the whole text").click()
    expect(page.locator("#news")).to_have_text("Copied.")
    assert page.evaluate("navigator.clipboard.readText()") == "Ours. Too late.\n\nEnd."
    page.once("dialog", lambda question: question.accept())
    page.get_by_role("button", name="Discard").click()
    expect(page.locator("#save-state")).to_have_text("Saved")
    assert project.page(document)["text"] == "Ours.\n\nEnd."


@pytest.mark.slow
def test_empty_places_tell_a_viewer_of_nothing_that_only_editors_can_do(studio, project, writer):
    Membership.objects.filter(user=writer).update(role="viewer")
    page = studio()
    page.get_by_role("button", name="Memory", exact=True).click()
    expect(page.locator(":is(.side, #page) .empty:visible")).to_contain_text(
        ["Nothing here yet.", "What the editors have the agent remember", "as the editors write them"]
    )
    expect(page.locator(":is(.side, #page) .empty:visible")).to_have_count(3)


@pytest.mark.slow
def test_an_invited_viewer_comments_and_is_then_removed(studio, project, writer, chromium, site):
    writer.is_staff = True
    writer.save()
    document = project.add_document(
        "Essay", "We walked out far.\n\n| a | b |\n|--:|:-:|\n| 1 | 2 |\n\nGulls."
    )
    page = studio()
    expect(page.locator(".md-cell").first).to_have_css("text-align", "right")
    page.get_by_role("button", name="Share", exact=True).click()
    page.get_by_label("Role of the new member").select_option("viewer")
    page.get_by_role("button", name="Make a link").click()

    guest = chromium.new_page(base_url=site, viewport=page.viewport_size)
    guest.goto(page.get_by_label("Invitation link").input_value())
    page.keyboard.press("Escape")
    guest.get_by_role("link", name="Create account").click()
    for name, value in {"username": "vi", "password1": PASSWORD, "password2": PASSWORD}.items():
        guest.locator(f"[name={name}]").fill(value)
    guest.keyboard.press("Enter")
    guest.get_by_role("link", name="Newsletter").click()
    expect(guest.locator("#sharing-note")).to_contain_text("You are a viewer")
    editor(guest).get_by_text("We walked").click()
    guest.keyboard.type("no")
    guest.keyboard.press("Home")
    guest.keyboard.press("Shift+End")
    guest.get_by_role("button", name="Comment", exact=True).click()
    guest.keyboard.type("<b>How far?</b>\n")

    page.locator(".commented").click()
    expect(page.locator(".comment.current")).to_contain_text("<b>How far?</b>")
    page.keyboard.press("Home")
    page.keyboard.type("Dawn. ")
    expect(editor(guest)).to_contain_text("Dawn. We walked out far.")
    expect(guest.locator(".commented")).to_have_text("We walked out far.")
    guest.get_by_label("Reply", exact=True).fill("Half typed")
    page.get_by_label("Reply", exact=True).fill("A mile.")
    page.keyboard.press("Enter")
    expect(guest.locator("#comments")).to_contain_text("A mile.")
    expect(guest.get_by_label("Reply", exact=True)).to_have_value("Half typed")
    guest.get_by_role("button", name="Resolve").click()
    expect(page.locator(".commented")).to_have_count(0)
    assert project.page(document)["text"].startswith("Dawn. We walked out far.\n")

    page.get_by_role("button", name="Share", exact=True).click()
    page.once("dialog", lambda question: question.accept())
    page.locator("#window").get_by_role("button", name="Remove").click()
    expect(guest.locator("#problem")).to_contain_text("no longer a member")
    guest.close()
