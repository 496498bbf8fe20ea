"""The keyboard, screen readers, and axe-core's rules. SCREENSHOTS names a folder for what the tours see."""

import inspect
import os
from pathlib import Path

import pytest
from django.utils.text import slugify
from playwright.sync_api import expect

from tests.browser.conftest import editor
from tests.browser.tours.page import editing, together, writing
from tests.browser.tours.project import checking, planning
from tests.browser.tours.site import arriving, dialogs, visiting
from tests.clients import missing
from tests.conftest import PASSWORD
from tests.scripted_model import Hold, calls, says
from tests.teams.conftest import join  # noqa: F401

AXE = Path(__file__).parents[2] / "tools/vendor/node_modules/axe-core/axe.min.js"
RUN_AXE = """async (only) => (await axe.run({ ...only, preload: false, resultTypes: ["violations"] }))
  .violations
  .filter(({ impact }) => ["serious", "critical"].includes(impact))
  .flatMap(({ id, nodes }) => nodes.map((node) => `${id} at ${node.target}: ${node.any[0]?.message}`))"""
END_FADES = "document.getAnimations().forEach((each) => each instanceof CSSTransition && each.finish())"
# Notes what each live region would have a screen reader say.
LISTEN = """() => {
  window.heard = [];
  const live = ":is([aria-live], [role=status], [role=alert], [role=log]):not([aria-live=off])";
  new MutationObserver((changes) => {
    for (const { target, addedNodes } of changes)
      if (target.closest(live)?.checkVisibility()) heard.push(...[...addedNodes].map((each) => each.textContent));
  }).observe(document.body, { childList: true, subtree: true });
}"""
# The mode switch, the message box and the page show focus on an element around them, or by their cursor.
SHOWS_FOCUS = """(each) => each.isContentEditable || [each, each.parentElement].some((one) => {
  const { outlineStyle, boxShadow, opacity } = getComputedStyle(one);
  return opacity !== "0" && (outlineStyle !== "none" || (one.matches(".box") && boxShadow !== "none"));
})"""


def serious_faults(page, **only):
    if not page.evaluate("'axe' in window"):
        page.evaluate(AXE.read_text() if AXE.exists() else missing("axe-core (`make vendor` installs it)"))
    return page.evaluate(RUN_AXE, only)


def tab_to(page, target, key="Tab"):
    expect(target).to_be_visible()
    handle = target.element_handle()
    for _ in range(40):
        if handle.evaluate("each => each === document.activeElement"):
            assert handle.evaluate(SHOWS_FOCUS)
            return
        page.keyboard.press(key)
    pytest.fail(f"{key} does not reach {target}")


@pytest.mark.slow
def test_the_main_job_takes_only_a_keyboard_and_a_reply_is_announced_once(page, writer, owner, model):
    keys = page.keyboard
    page.goto("/")
    tab_to(page, page.get_by_label("Username"))
    keys.type("ada")
    tab_to(page, page.get_by_label("Password"))
    keys.type(f"{PASSWORD}\n")
    tab_to(page, page.get_by_label("Name of the new project"))
    keys.type("Bread\n")
    expect(page.get_by_role("button", name="Start a document")).to_be_visible()
    tab_to(page, page.get_by_role("button", name="Skip to the page"))
    keys.press("Enter")
    keys.press("Enter")
    expect(page.locator("#document-name")).to_be_focused()
    keys.press("Enter")
    keys.type("A cat. A dog.")

    tab_to(page, page.get_by_role("radio", name="Assistant"))
    tab_to(page, page.get_by_role("radio", name="Critic"), "ArrowRight")
    tab_to(page, page.get_by_label("Message", exact=True))
    edits = [{"find": old, "replace": "fox", "reason": "Wilder."} for old in ("cat", "dog")]
    model.will(calls("edit_field", edits=edits), says("Two **tame** ", hold := Hold(), "animals."))
    page.evaluate(LISTEN)
    keys.type("Well?\n")
    expect(page.locator("#live")).to_have_text("Two tame")
    hold.release()
    expect(page.locator("#thread .reply")).to_have_text("Two tame animals.")
    expect(page.locator("#send")).to_be_visible()
    heard = page.evaluate("heard")
    assert [each for each in heard if "tame" in each] == ["Two tame animals."]
    assert heard.count("Thinking") <= 1

    tab_to(page, page.get_by_role("button", name="Accept", exact=True), "Shift+Tab")
    keys.press("Enter")
    expect(page.locator("#suggestion-place")).to_have_text("1 / 1")
    memory = page.get_by_role("button", name="Memory", exact=True)
    tab_to(page, memory, "Shift+Tab")
    keys.press("Enter")
    expect(page.locator("#memory-panel")).to_be_focused()
    expect(page.locator("#memories")).to_contain_text("Nothing yet")
    assert serious_faults(page) == []
    tab_to(page, page.locator("#memory-panel").get_by_label("Close"))
    keys.press("Enter")
    expect(memory).to_be_focused()
    expect(editor(page)).to_contain_text("A fox.")


@pytest.mark.slow
@pytest.mark.timeout(600)
@pytest.mark.parametrize(("language", "width"), [("en", 1400), ("zh-hans", 390)])
@pytest.mark.parametrize(
    "tour", [arriving, writing, editing, together, dialogs, planning, visiting, checking]
)
def test_axe_finds_no_serious_fault_on_any_screen(request, page, model, tour, language, width):
    """A tour stops at each screen and yields its name."""
    page.set_viewport_size({"width": width, "height": 800})
    page.context.set_extra_http_headers({"Accept-Language": language})
    needs = []
    if tour is not arriving:
        request.getfixturevalue("owner")
        writer = request.getfixturevalue("writer")
        writer.is_staff = True
        writer.save()
        needs = map(request.getfixturevalue, list(inspect.signature(tour).parameters)[2:])
    found = {}
    for number, screen in enumerate(tour(page, language, *needs)):
        expect(page.locator(".htmx-request, .htmx-settling")).to_have_count(0)
        for theme, only in (("light", {}), ("dark", {"runOnly": ["color-contrast", "link-in-text-block"]})):
            page.emulate_media(color_scheme=theme)
            page.evaluate(END_FADES)
            if folder := os.environ.get("SCREENSHOTS"):
                page.screenshot(
                    path=f"{folder}/{language}-{width}-{theme}/{tour.__name__}-{number:02}-{slugify(screen)}.png"
                )
            for fault in serious_faults(page, **only):
                found.setdefault(fault, f"{screen}, {theme}")
    assert not found, "\n".join(f"{place}: {fault}" for fault, place in found.items())
