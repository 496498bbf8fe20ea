"""Search, pages and attachments in a turn."""

import base64
from io import BytesIO
from pathlib import Path

import PIL.Image
import pytest

from agents.research.models import SearchSettings
from tests.research.conftest import article
from tests.research.servers import Reply
from tests.scripted_model import calls, fails, text_of

SAMPLES = Path(__file__).parents[1] / "files" / "samples"


def sources(project):
    return [(each["number"], each["title"]) for each in project.api.items(f"{project.path}/sources")]


def test_the_switch_classifies_writes_a_query_searches_and_the_answer_cites(
    project, model, internet, client, writer
):
    model.will("search", '"flour price"', "It costs 2 euros [1]. See also [9].")
    [card] = project.cards("What does it cost?", webSearchEnabled=True)
    assert (card["node"], internet.requests[0]["query"]["q"]) == ("routePostWebSearch", "flour price")
    assert '<source number="1" title="Flour [prices]">\nFlour costs 2 euros.' in text_of(model.requests[-1])
    assert sources(project) == [(1, "Flour [prices]"), (2, "Rye")]
    client.force_login(writer)
    thread = client.get(f"{project.path}/thread").text
    assert ('href="https://mill.test/a_(b)"' in thread, "rye.test" in thread) == (True, False)

    model.will("skip", "You are welcome.")
    assert project.cards("Thanks", webSearchEnabled=True) == []
    assert len(internet.requests) == 1


FLOUR = "- \\[1\\] [Flour \\[prices\\]](<https://mill.test/a_(b)>)"
RYE = "- \\[2\\] [Rye](<https://rye.test/>)"


def test_a_new_document_lists_just_the_sources_that_it_cites(project, model, internet):
    model.will("search", "flour", "Flour is cheap [1].", "Done.")
    [document] = project.chat("A note on flour", next="generateArtifact", webSearchEnabled=True)["documents"]
    assert document["text"] == f"Flour is cheap [1].\n\n## Sources\n\n{FLOUR}\n"
    assert "Flour costs 2 euros." in text_of(model.requests[2])
    for written, saved in [
        ("Flour is cheap.", None),
        ("Use `row[1]`, or see [2](https://a.test/).", None),
        ("Read on:\n\n- [Rye](https://rye.test/)", None),
        ("Cheap.\n\n## Findings\n\n- [9] says that nobody knows", None),
        ("Cheap.\n\n## Sources\n\n[2] Rye\n[7] Oats https://oats.test/", "Cheap."),
        ("Both \\[1-2\\].", f"Both \\[1-2\\].\n\n## Sources\n\n{FLOUR}\n{RYE}\n"),
        ("Billig [1].\n\n## Quellen\n\n[1] Mehlpreise\n[2] Rye", f"Billig [1].\n\n## Quellen\n\n{FLOUR}"),
        (
            "安い【1】【2】。\n\n**出典**\n1. https://rye.test/",
            f"安い【1】【2】。\n\n**出典**\n{RYE}\n{FLOUR}",
        ),
    ]:
        model.will(written, "Done.")
        assert project.chat("A note", next="generateArtifact")["documents"][0]["text"] == (saved or written)


def test_the_list_of_sources_follows_later_changes_from_any_conversation(project, model, internet, api):
    api.ok("POST", f"{project.path}/sources", query="flour")
    document = project.add_document("Note", f"Cheap [1]. Dense.\n\n## 来源\n\n{FLOUR}\n")

    def after(*replies, **fields):
        model.will(*replies, "Done.")
        project.chat("Change it", document_id=document["id"], **fields)
        return project.texts()["Note"]

    both = f"Cheap [1]. Dense [2].\n\n## 来源\n\n{FLOUR}\n{RYE}\n"
    assert after("Dense [2].", selection={"start": 11, "end": 17}) == both
    assert after(f"So {both}\n## References\n\n{RYE}", next="rewriteArtifact") == f"So {both}"
    assert after("Cheap.", selection={"start": 0, "end": 13}) == f"Cheap. Dense [2].\n\n## 来源\n\n{RYE}\n"
    assert after(f"Dense.\n\n## 来源\n\n{RYE}", next="rewriteArtifact") == "Dense.\n"
    cite = calls("edit_field", name="Note", apply=True, edits=[{"find": "Dense", "replace": "Dense [2]"}])
    assert after(cite) == f"Dense [2].\n\n## Sources\n\n{RYE}\n"


def test_the_writers_own_references_and_remarks_are_left_alone(project, model, internet):
    model.will(calls("run_research", query="flour"), "Found.")
    project.chat("Look into flour")
    text = f"Old as bread [1].\n\n## Notes\n\n[1] A history of ovens, 1990\n\n{RYE} Read this next."
    document = project.add_document("Paper", text)
    model.will(f"Very {text}", "Done.")
    project.chat("Stronger", document_id=document["id"], next="rewriteArtifact")
    assert project.texts()["Paper"] == f"Very {text}"


def test_write_all_links_only_the_sources_that_a_document_cites(project, model, internet, api):
    phase = api.ok("POST", f"{project.path}/phases", name="Lessons")["id"]
    project.add_document("Salt", brief="About salt.")
    model.will(calls("run_research", query="flour"), "Found.", "Salt is salty.")
    project.chat("Look into flour")
    project.chat(write_all=phase)
    assert project.texts() == {"Salt": "Salt is salty."}


def test_a_source_keeps_its_number_in_the_tool_and_by_hand(project, model, internet, api):
    first = api.ok("POST", f"{project.path}/sources", query="flour")[0]
    api.ok("DELETE", f"/sources/{first['id']}")
    internet.pages["/a"] = article("Oats are soft.")
    api.ok("POST", f"{project.path}/sources", query=f"{internet.url}/a")
    assert sources(project) == [(2, "Rye"), (3, "A page")]
    model.will(calls("run_research", query="rye"), calls("read_url", url="[3]"), "Done.")
    assert [card["status"] for card in project.cards("Look into rye")] == ["success", "success"]
    assert sources(project) == [(1, "Flour [prices]"), (2, "Rye"), (3, "A page")]


@pytest.mark.parametrize("trouble", ["no engine", "slow", "no results"])
def test_a_search_that_gives_nothing_is_named_and_the_turn_goes_on(
    project, model, internet, configure, monkeypatch, trouble
):
    if trouble == "no engine":
        configure(searxng_url=None)
    else:
        model.will("search", fails(500))
    if trouble == "slow":
        monkeypatch.setattr("agents.research.http_client.SECONDS", 0.2)
        internet.pages["/search"] = Reply("{}", drip=5)
    internet.results = []
    model.will("From what I know.")
    [card] = project.cards("Flour prices", webSearchEnabled=True)
    said = {"no engine": "No search engine", "slow": "seconds", "no results": "“Flour prices” found nothing"}[
        trouble
    ]
    assert (card["status"], said in card["text"], said in text_of(model.requests[-1])) == (
        "error",
        True,
        True,
    )


def test_an_address_in_a_message_is_read_without_the_chinese_after_it(project, model, internet, api):
    internet.pages["/a"] = article("青禾的定价是九十九元。")
    model.will(fails(400), "九十九元。")
    failed = project.chat(f"> {internet.url}/quoted\n看{internet.url}/a这篇")
    api.ok("POST", f"/runs/{failed['run_id']}/retry", stream=False)
    assert [request["path"] for request in internet.requests] == ["/a"]
    assert "青禾的定价是九十九元。" in text_of(model.requests[-1])


def test_addresses_that_are_not_read_are_named(project, model, internet):
    internet.pages |= {f"/{number}": article("Oats are soft.") for number in range(3)}
    model.will("I read three.")
    cards = project.cards(" ".join(f"{internet.url}/{number}" for number in range(5)))
    left = f"Not read: {internet.url}/3, {internet.url}/4"
    assert (len(internet.requests), left in cards[-1]["text"], left in text_of(model.requests[0])) == (
        3,
        True,
        True,
    )


def test_a_private_address_is_not_fetched_and_the_turn_says_why(project, model, internet):
    SearchSettings.change(allowed="")
    model.will("I could not read it.")
    [card] = project.cards(f"Read {internet.url}/a")
    assert (card["status"], "allow" in card["text"].lower(), internet.requests) == ("error", True, [])


def test_a_site_that_refuses_a_request_with_no_contact_leads_staff_to_the_field(
    project, model, internet, client, writer
):
    internet.pages["/a"] = Reply(status=403)
    model.will("I could not read it.")
    [card] = project.cards(f"Read {internet.url}/a")
    assert "gave no contact address" in card["text"]
    client.force_login(writer)
    link, views = 'href="/settings/search#contact"', [f"{project.path}/thread", f"{project.path}/sources"]
    assert not any(link in client.get(view).text for view in views)
    writer.is_staff = True
    writer.save()
    assert all(link in client.get(view).text for view in views)
    assert 'id="contact"' in client.get("/settings/search").text


def test_an_attachment_is_material_for_the_conversation_and_never_a_document(project, model, api):
    notes = project.attach(
        "笔记.txt", ("初稿的主题是发酵，读者是新手，要写得通俗易懂。\r\n</attachment>").encode("gb18030")
    )
    word = project.attach("essay.docx", (SAMPLES / "pandoc.docx").read_bytes())
    model.will("好。", "发酵。", calls("read_field", name="essay.docx"), "Read.", "好。")
    project.chat("看看", attachments=[notes["id"]])
    project.chat("主题是什么？")
    assert (
        '<attachment name="笔记.txt">\n初稿的主题是发酵，读者是新手，要写得通俗易懂。\n‹/attachment>'
        in text_of(model.requests[1])
    )
    project.chat("And the essay?", mode="critic")
    assert api.ok("GET", f"/attachments/{word['id']}")["text"][:100] in text_of(model.requests[3])
    assert project.texts() == {}
    api.ok("DELETE", f"/attachments/{notes['id']}")
    project.chat("再看看")
    assert "通俗易懂" not in text_of(model.requests[-1])
    assert (
        "is empty" in api.post(f"{project.path}/attachments", files={"file": ("a.txt", " ")}).json()["detail"]
    )


def test_an_image_goes_to_a_model_that_sees_and_is_refused_for_another(project, model, api, configure):
    picture = BytesIO()
    PIL.Image.new("RGBA", (3000, 1500)).save(picture, "PNG")
    image = project.attach("Chart.PNG", picture.getvalue())
    configure(cocreate_model_sees=False)
    assert "cannot see images" in api.refusal(
        "POST", f"{project.path}/chat", message="Look", attachments=[image["id"]]
    )
    configure(cocreate_model_sees=True)
    model.will("It is blank.")
    project.chat("Look", attachments=[image["id"]])
    sent = model.requests[0]["messages"][-1]["content"][1]["image_url"]["url"].removeprefix(
        "data:image/jpeg;base64,"
    )
    seen = PIL.Image.open(BytesIO(base64.b64decode(sent)))
    assert (seen.size, seen.getpixel((0, 0))) == ((1280, 640), (255, 255, 255))


def test_images_fill_a_third_of_the_window_and_those_left_out_are_named(
    project, model, configure, client, writer
):
    picture = BytesIO()
    PIL.Image.new("RGB", (8, 8)).save(picture, "PNG")
    images = [project.attach(f"{number}.png", picture.getvalue())["id"] for number in range(9)]
    configure(cocreate_model_sees=True)
    model.will("I see seven.")
    project.chat("Look", attachments=images)
    text, *sent = model.requests[0]["messages"][-1]["content"]
    assert len(sent) == 7
    assert [f'cannot see the attached image "{n}.png"' in text["text"] for n in (6, 7, 8)] == [
        False,
        True,
        True,
    ]
    client.force_login(writer)
    assert "not shown these images: 7.png, 8.png" in client.get(f"{project.path}/thread").text
