"""`make screenshots`: follows docs/getting-started.md in Chromium, and takes the manual's pictures."""

from io import BytesIO

import docx
from PIL import Image
from playwright.sync_api import expect

from tests.browser.conftest import editor, say
from tests.conftest import PASSWORD
from tests.processes import ROOT
from tests.scripted_model import answers, calls, notes, nothing, text_of

IDEA = "I want to write about why houseplants die in winter. People water them too much."
READERS = "Beginners who read our plant shop's newsletter. Keep it under 300 words, and never use jargon."
INTENT = """# Intent

**The point** is that houseplants die in winter because people water them too much.

**The readers** are beginners who get the plant shop's newsletter.

**Afterwards,** they should check the soil before they water.

**The length** is under 300 words.
"""
AUDIENCE = """# Audience

They are beginners. My guess is that they water on a fixed day, and take a drooping leaf for thirst.
"""
OUTLINE = """# Outline

Open with the Sunday watering. Explain that less light means less thirst, give the finger test, and end with
what to do for a plant that is already too wet.
"""
WORDY = "It is important to note that plants need less water at this time of year."
JARGON = "Waterlogged substrate turns anaerobic"
ARTICLE = f"""# Put down the watering can

You watered your fern every Sunday, and all summer it thrived. Now it is January, the leaves are turning \
yellow, and you are reaching for the can again.

## Less light, less thirst

{WORDY} The days are short, so they grow slowly and drink little. {JARGON}, and the roots begin to rot.

## Ask the soil

Push a finger into the pot, up to the second knuckle. If the soil feels damp, come back in a few days. If it \
is dry, water well and empty the saucer.

## If it is already too wet

Move the plant to your brightest window, and let it dry out.
"""
FIXES = [
    {"quote": JARGON, "problem": "You asked for no jargon.", "fix": "Wet soil holds no air"},
    {
        "quote": WORDY,
        "problem": "The point comes late.",
        "fix": "In winter, plants need less water.",
    },
]
ENDING = {
    "quote": "Move the plant to your brightest window, and let it dry out.",
    "problem": "A beginner will not know when to start watering again.",
    "severity": "moderate",
    "fix": "Move the plant to your brightest window, and wait until it passes the finger test.",
}


def press(place, name):
    place.get_by_role("button", name=name, exact=True).click()


def wait_for(page, words):
    expect(page.locator("#thread")).to_contain_text(words)
    expect(page.locator("#stop")).to_be_hidden()


def take(page, name, height=800):
    page.set_viewport_size({"width": 1280, "height": height})
    page.mouse.move(0, 0)
    # Lists are fetched again a moment after the event that changes them.
    page.wait_for_timeout(1500)
    picture = Image.open(BytesIO(page.screenshot(animations="disabled"))).convert("RGB")
    picture.quantize(256, dither=Image.Dither.NONE).save(ROOT / f"docs/{name}.png", optimize=True)


def start(page):
    page.goto("/")
    for name, value in {"username": "writer", "password1": PASSWORD, "password2": PASSWORD}.items():
        page.locator(f"[name={name}]").fill(value)
    press(page, "Create account")
    page.get_by_label("Name of the new project").fill("Winter watering")
    page.get_by_role("radio", name="Article").check()
    take(page, "images/new-project", height=470)
    press(page, "New project")
    expect(page.locator("#connection")).to_have_text("Connected")


def tell_the_idea(page, model):
    model.titles.usual = "Why houseplants die in winter"
    model.will("That is a clear point. Who will read it, and where?")
    say(page, IDEA)
    wait_for(page, "Who will read it")
    model.will(
        calls("generate_field_content", name="Intent", instruction="Write down the intent."),
        INTENT,
        "I have written the intent down. If it looks right, go on to the next phase.",
    )
    kept = notes("The readers are beginners.", "Keep the article under 300 words.", "Never use jargon.")
    model.will_reflect(*[lambda request: kept if READERS in text_of(request) else nothing(request)] * 2)
    say(page, READERS)
    wait_for(page, "If it looks right")
    expect(page.locator(".chip")).to_have_count(3)
    take(page, "images/intent")


def draft(page, model):
    for name, text, reply in [
        ("Audience", AUDIENCE, "I have described the readers, and marked my guess."),
        ("Outline", OUTLINE, "The outline has three short sections."),
        ("Article", ARTICLE, "Here is a first draft, well under 300 words. The Critic could read it next."),
    ]:
        press(page, "Next phase")
        expect(page.locator("#document-name")).to_have_value(name)
        model.will(text, reply)
        press(page.locator("#write"), "Write")
        wait_for(page, reply)
    take(page, "images/draft")


def ask_the_critic(page, model):
    model.titles.usual = "The weakest sentences"
    page.get_by_role("radio", name="Critic").check()
    model.will(
        "The opening works. Two sentences under **Less light, less thirst** do not:\n\n"
        "1. “Waterlogged substrate turns anaerobic” is jargon, which you ruled out. Say that wet soil holds no air.\n"
        "2. “It is important to note that” delays the point. Begin with the winter."
    )
    say(page, "What is weakest here?")
    wait_for(page, "The opening works.")
    model.will(
        answers(score=7, summary="Only those two sentences hold it back.", findings=FIXES),
        "My fixes are on the page.",
    )
    press(page, "Turn into suggestions")
    wait_for(page, "My fixes are on the page.")
    take(page, "images/suggestions")
    press(page, "Memory")
    take(page, "studio")
    press(page, "Accept all")
    expect(editor(page)).not_to_contain_text("anaerobic")


def review(page, model):
    verdicts = [(8, []), (7, [ENDING]), (8, []), (9, []), (8, [])]
    model.will(*(answers(score=score, summary="Useful.", findings=found) for score, found in verdicts))
    press(page, "Review")
    expect(page.locator("#review").get_by_label("Editor")).to_be_checked()
    press(page, "Review this document")
    expect(page.locator(".findings li")).to_contain_text("A beginner")
    take(page, "images/review", height=960)
    press(page, "Suggest the fix")
    press(page, "Accept")
    expect(editor(page)).not_to_contain_text("let it dry out")
    press(page, "Review")


def export(page):
    editor(page).press("Control+Home")
    editor(page).blur()
    page.get_by_label("More for this document").click()
    take(page, "images/export")
    with page.expect_download() as download:
        press(page, "Export for Word")
    return [paragraph.text for paragraph in docx.Document(download.value.path()).paragraphs]


def test_an_article_goes_from_an_idea_to_a_word_file(page, model):
    start(page)
    tell_the_idea(page, model)
    draft(page, model)
    ask_the_critic(page, model)
    review(page, model)
    assert ENDING["fix"] in export(page)
