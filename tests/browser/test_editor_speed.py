"""How a document of 200,000 characters opens and types: `make bench-editor`. It prints figures and judges none."""

import statistics
import subprocess
import sys
from datetime import timedelta
from random import Random

import pytest
from playwright.sync_api import expect

from cocreate.documents.live import tasks
from cocreate.documents.models import DocumentUpdate
from tests.browser.conftest import editor
from tests.clients import until
from tests.coediting.typist import Typist
from tests.processes import ROOT

pytestmark = [pytest.mark.bench, pytest.mark.timeout(600)]

PROSE = "A **bold** claim, a *quiet* one and [a link](http://127.0.0.1:1/) go into the draft. " * 4
SECTION = f"## Section\n\n{PROSE}\n\n**注意：**{'春江潮水连海平，海上明月共潮生。' * 10}\n\n- One\n- Two\n\n| a | b |\n|---|---|\n| 1 | 2 |\n\n"
TEXT = (SECTION * (200_000 // len(SECTION) + 1))[:200_000]

# From the start of the page's navigation to the frame after the text is drawn.
WATCH = """new MutationObserver((_, observer) => {
    if (!document.querySelector("#editors > div:not([hidden]) .md-h2")) return;
    observer.disconnect();
    requestAnimationFrame(() => setTimeout(() => { window.openedAt = performance.now(); }));
}).observe(document, { subtree: true, childList: true, attributes: true });
addEventListener("click", ({ timeStamp }) => { window.clickedAt = timeStamp; }, true);
window.keys = [];
addEventListener("keydown", ({ timeStamp }) => {
    requestAnimationFrame(() => setTimeout(() => keys.push(performance.now() - timeStamp)));
}, true);"""

# By the clock that two pages share: when each 7 was pressed, and the frame after each was drawn.
WATCH_SEVENS = """() => {
    const now = (time = performance.now()) => performance.timeOrigin + time;
    const content = document.querySelector("#editors .cm-content");
    Object.assign(window, { pressed: [], seen: [] });
    addEventListener("keydown", ({ key, timeStamp }) => key === "7" && pressed.push(now(timeStamp)), true);
    new MutationObserver(() => {
        const count = content.textContent.split("7").length - 1;
        requestAnimationFrame(() => setTimeout(() => { while (seen.length < count) seen.push(now()); }));
    }).observe(content, { subtree: true, childList: true, characterData: true });
}"""


def report(name, times):
    times = sorted(times)
    middle, p95 = statistics.median(times), times[len(times) * 95 // 100]
    print(f"{name}: median {middle:.0f} ms, p95 {p95:.0f} ms, worst {times[-1]:.0f} ms")


@pytest.mark.parametrize("length", [2000, 200_000])
def test_a_document(studio, project, context, length):
    project.add_document("Empty")
    project.add_document("Long", TEXT[:length])
    context.add_init_script(WATCH)
    page = studio()
    clicked, loaded = [], []
    for _ in range(5):
        page.get_by_role("button", name="Empty", exact=True).click()
        expect(page.get_by_label("Name of the document")).to_have_value("Empty")
        studio()
        page.get_by_role("button", name="Long", exact=True).click()
        clicked.append(page.wait_for_function("() => window.openedAt - clickedAt").json_value())
        page.reload()
        loaded.append(page.wait_for_function("() => window.openedAt").json_value())
    print(f"\n{length} characters")
    for name, times in [("from the list", clicked), ("with the whole studio", loaded)]:
        print(f"Open {name}: median {statistics.median(times):.0f} ms, worst {max(times):.0f} ms")

    typed = " and so the writer goes on" * 6
    for place in ("Home", "End"):
        editor(page).press(f"Control+{place}")
        page.wait_for_timeout(1000)
        page.evaluate("keys.length = 0")
        page.keyboard.type(typed, delay=80)
        report(f"Key to frame at {place}", page.evaluate("keys"))
    until(lambda: project.texts()["Long"] == typed + TEXT[:length] + typed)


def test_ten_writers(studio, project, context, site):
    """One types in a browser while another browser watches, and nine type in other places."""
    document = project.add_document("Long", TEXT)
    context.add_init_script(WATCH)
    watching, typing = studio(), studio(context.new_page())
    token = project.api.headers["Authorization"].split()[1]
    command = [sys.executable, "-m", "tests.coediting.crowd", site, token, project.id, document["id"], "9"]
    with subprocess.Popen(command, cwd=ROOT, stdout=subprocess.PIPE) as crowd:
        try:
            assert crowd.stdout.readline()
            for page in (watching, typing):
                page.evaluate(WATCH_SEVENS)
            for key in ("Control+Home", "ArrowDown", "ArrowDown"):
                editor(typing).press(key)
            typing.wait_for_timeout(1000)
            typing.evaluate("keys.length = 0")
            typing.keyboard.type("77777 " * 40, delay=120)
            until(lambda: watching.evaluate("seen.length") == 200)
            assert crowd.poll() is None
        finally:
            crowd.kill()
    times = zip(typing.evaluate("pressed"), watching.evaluate("seen"), strict=True)
    print("\nTen writers, 200,000 characters")
    report("Key to another's screen", [seen - pressed for pressed, seen in times])
    report("Key to frame", typing.evaluate("keys"))


def test_the_stored_state(project, monkeypatch):
    """Ten writers make 100,000 keys, in runs of 20 at random places. Every tenth is a Backspace."""
    monkeypatch.setattr(tasks, "KEPT_APART", timedelta())
    document, random = project.add_document("Long", TEXT), Random(1)
    typists = [Typist(project, document) for _ in range(10)]
    for turn in range(100):
        typist = typists[turn % len(typists)]
        typist.fetch()
        subscription = typist.doc.observe(lambda event, unsent=typist.unsent: unsent.append(event.update))
        for _ in range(50):
            text = typist.text
            offset = len(text[: random.randrange(len(text))].encode())
            for key in "and so onx\bit goesx\b":
                if key == "\b":
                    del typist.shared[(offset := offset - 1)]
                else:
                    typist.shared.insert(offset, key)
                    offset += 1
        typist.doc.unobserve(subscription)
        typist.send()
    tasks.sweep()
    (stored,), text = DocumentUpdate.objects.all(), project.page(document)["text"]
    assert str(stored.epoch) == typists[0].epoch
    size, text_size = len(stored.data), len(text.encode())
    print(f"\nAfter 100,000 keys: {size:,} bytes stored, for {len(text):,} characters in {text_size:,} bytes")
    print(
        f"That is {size / text_size:.1f} times the text's bytes, and {size / len(text):.1f} for each character"
    )
