"""Modes and memories in the API and the admin."""

import pytest
from bs4 import BeautifulSoup

from agents.research.models import Source
from memory.models import MemoryItem
from modes import presets
from modes.models import AgentMode
from tests.scripted_model import text_of

MODE_LIST, MEMORY_LIST = "/admin/modes/agentmode/", "/admin/memory/memoryitem/"


@pytest.fixture
def admin(client, owner):
    client.force_login(owner)
    return client


@pytest.fixture
def critic(site):
    return AgentMode.objects.get(name="critic")


def test_a_custom_mode_talks_and_is_archived_with_its_conversation_kept(api, project, model):
    mode = api.ok("POST", "/modes", name="poet", system_prompt="You rhyme $always.", sort_order=15)
    assert [each["name"] for each in api.items("/modes")][:3] == ["assistant", "poet", "strategist"]
    model.will("A verse.")
    project.chat("Hi", mode="poet")
    assert "You rhyme $always." in text_of(model.requests[0])
    api.ok("DELETE", f"/modes/{mode['id']}")
    assert len(api.items("/modes")) == 5
    assert AgentMode.objects.get(name="poet").conversations.get().messages.count() == 2


def test_an_archived_modes_conversation_is_read_and_goes_on_once_the_mode_is_restored(
    api, project, model, client, writer
):
    mode = api.ok("POST", "/modes", name="poet")
    model.will("A *verse*.", "Another.")
    project.chat("Hi", mode="poet")
    page = f"/conversations/{project.conversation('poet')['id']}"
    api.ok("DELETE", f"/modes/{mode['id']}")
    client.force_login(writer)
    assert f'data-window="{page}"' in client.get(f"{project.path}/conversations").text
    assert "A <em>verse</em>." in client.get(page).text
    api.ok("POST", "/modes", name="poet")
    assert api.ok("POST", f"/modes/{mode['id']}/restore")["name"] == "poet-2"
    project.chat("More", mode="poet-2")
    assert len(project.messages("poet-2")) == 4


@pytest.mark.parametrize(
    ("field", "wrong", "right", "hint"),
    [("model", "openai:nope", "openai:scripted", "openai:scripted"), ("icon", "sparkels", "🎭", "sparkles")],
)
def test_an_unknown_model_or_icon_is_refused(admin, api, field, wrong, right, hint):
    form = {"name": "poet", "display_name": "Poet", "sort_order": 1}
    assert hint in admin.post(f"{MODE_LIST}add/", {**form, field: wrong}).context["errors"][0][0]
    assert hint in api.refusal("POST", "/modes", name="poet", **{field: wrong})
    assert admin.post(f"{MODE_LIST}add/", {**form, field: right}).status_code == 302
    assert getattr(AgentMode.objects.get(name="poet"), field) == right


def test_a_mode_whose_model_is_no_longer_set_up_is_still_edited_and_copied(admin, api):
    path = f"/modes/{api.ok('POST', '/modes', name='poet')['id']}"
    AgentMode.objects.filter(name="poet").update(model="openai:gone")
    api.ok("PATCH", path, model="openai:gone", description="Rhymes.")
    copy = api.ok("POST", f"{path}/copy")
    form = {"display_name": "Bard", "model": copy["model"], "sort_order": 1}
    assert admin.post(f"{MODE_LIST}{copy['id']}/change/", form).status_code == 302


def test_built_in_modes_are_reserved_and_only_staff_edit_them(api, api_of, owner, critic):
    assert "already a mode" in api.post("/modes", json={"name": "Critic"}).json()["detail"]
    assert "name:" in api.post("/modes", json={"name": "two words"}).json()["detail"]
    assert api.patch(f"/modes/{critic.pk}", json={"icon": "x"}).status_code == 403
    assert api_of(owner).ok("PATCH", f"/modes/{critic.pk}", icon="scale")["icon"] == "scale"
    assert api_of(owner).patch(f"/modes/{critic.pk}", json={"name": "judge"}).status_code == 422
    assert api_of(owner).delete(f"/modes/{critic.pk}").status_code == 403


def test_an_edit_in_the_admin_holds_from_the_next_turn_and_can_be_reset(admin, project, model, critic):
    form = {"display_name": "Critic", "system_prompt": "Count the\r\ncommas.", "icon": "x", "sort_order": 1}
    assert admin.post(f"{MODE_LIST}{critic.pk}/change/", form).status_code == 302
    model.will("Three.", "Weak.")
    project.chat("Hi", mode="critic")
    admin.post(MODE_LIST, {"action": "reset", "_selected_action": critic.pk})
    project.chat("Hi", mode="critic")
    assert ["Count the\ncommas." in text_of(request) for request in model.requests] == [True, False]


def test_the_admin_cannot_delete_or_archive_a_built_in_mode_but_can_copy_it(admin, critic):
    assert admin.post(f"{MODE_LIST}{critic.pk}/delete/", {"post": "yes"}).status_code == 403
    for action in ("delete_selected", "archive", "copy"):
        admin.post(MODE_LIST, {"action": action, "_selected_action": critic.pk, "post": "yes"})
    assert list(
        AgentMode.objects.filter(name__startswith="critic", archived=False).values_list("name", flat=True)
    ) == [
        "critic",
        "critic-2",
    ]


def test_the_admin_reorders_and_searches_modes(admin, api, critic):
    rows = {"form-TOTAL_FORMS": 1, "form-INITIAL_FORMS": 1, "form-0-id": critic.pk, "form-0-sort_order": 1}
    admin.post(MODE_LIST, {**rows, "_save": "Save"})
    assert api.items("/modes")[0]["name"] == "critic"
    assert list(admin.get(MODE_LIST, {"q": "bluntly"}).context["cl"].result_list) == [critic]


def test_an_upgrade_renews_built_in_modes_unless_they_were_edited(critic, monkeypatch):
    AgentMode.objects.filter(pk=critic.pk).update(system_prompt="Mine.")
    monkeypatch.setattr(presets, "prompt", lambda *name: "Newer.")
    presets.install_presets()
    prompts = dict(AgentMode.objects.values_list("name", "system_prompt"))
    assert (prompts["critic"], prompts["reader"]) == ("Mine.", "Newer.")


def test_the_admin_adds_filters_and_forgets_memories(admin, project, writer):
    history = {"changes-TOTAL_FORMS": 0, "changes-INITIAL_FORMS": 0}
    form = {
        "content": "Readers are nurses.",
        "project": project.id,
        "owner": writer.pk,
        "status": "active",
        **history,
    }
    assert admin.post(f"{MEMORY_LIST}add/", form).status_code == 302
    project.remember("Be brief.")
    assert project.memories() == ["Readers are nurses.", "Be brief."]
    (found,) = admin.get(MEMORY_LIST, {"q": "nurses", "status__exact": "active"}).context["cl"].result_list
    assert "Readers are nurses." in admin.get(f"{MEMORY_LIST}{found.pk}/change/").text
    admin.post(MEMORY_LIST, {"action": "forget", "_selected_action": found.pk})
    assert (project.memories(), MemoryItem.objects.count()) == (["Be brief."], 2)


def test_the_preview_is_the_prompt_that_a_turn_sends(admin, project, model, critic):
    project.remember("No <b>jargon</b>.")
    page = admin.get("/admin/prompt-preview/", {"mode": critic.pk, "project": project.id})
    model.will("Hm.")
    project.chat("Hi", mode="critic")
    assert page.context["prompt"][0].content == model.requests[0]["messages"][0]["content"]
    assert "No &lt;b&gt;jargon" in page.text


def test_every_list_and_record_of_the_admin_opens(admin, project, model):
    from django.contrib.admin import site

    model.will("Text.", "Done.")
    project.chat("Write", next="generateArtifact")
    for table in site._registry:
        path = f"/admin/{table._meta.app_label}/{table._meta.model_name}/"
        listed = admin.get(path, follow=True)
        assert listed.status_code == 200 and listed.request["PATH_INFO"].startswith(path)
        if row := table.objects.first():
            assert admin.get(f"{path}{row.pk}/change/").status_code == 200


def test_a_chinese_browser_sees_the_modes_by_their_chinese_names(client, writer, project):
    client.force_login(writer)
    page = client.get(project.path, headers={"Accept-Language": "zh-CN"}).text
    assert all(name in page for name in ("助手", "策略顾问", "审稿人", "目标读者", "创意伙伴"))


def test_custom_modes_are_named_copied_and_ordered_with_their_reference_files(api, project, model):
    mode = api.ok("POST", "/modes", display_name="事实核查", system_prompt="You check facts.")
    assert api.post(
        f"/modes/{mode['id']}/files", files={"file": ("house.md", "We write per cent.")}
    ).is_success
    copy = api.ok("POST", f"/modes/{mode['id']}/copy")
    api.ok("POST", f"/modes/{copy['id']}/move", index=0)
    api.ok("POST", f"/modes/{mode['id']}/move", index=2)
    modes = api.items("/modes")
    assert [each["name"] for each in modes[:4]] == ["mode-2", "assistant", "mode", "strategist"]
    assert api.post(f"/modes/{modes[1]['id']}/files", files={"file": ("a.md", "x")}).status_code == 403
    api.ok("DELETE", f"/modes/{mode['id']}")
    model.will("Checked.", "Hello.")
    project.chat("Check", mode="mode-2")
    project.chat("Hi")
    assert ["We write per cent." in each["messages"][0]["content"] for each in model.requests] == [
        True,
        False,
    ]


def test_a_name_that_cannot_be_stored_is_refused(api):
    assert "U+D800" in api.post("/modes", content=rb'{"name": "a\ud800"}').json()["detail"]


def test_what_has_no_bin_is_deleted_only_after_a_question(client, writer, api, project):
    mode = api.ok("POST", "/modes", name="poet", system_prompt="Rhyme.")
    api.post(f"/modes/{mode['id']}/files", files={"file": ("rhymes.txt", "Moon, June.")})
    api.ok("POST", "/actions", title="Shout", prompt="Use capitals.")
    Source.objects.create(project_id=project.id, number=1, url="https://example.org/", title="Rhymes")
    client.force_login(writer)
    pages = "".join(client.get(path).text for path in ("/modes", "/actions", f"{project.path}/sources"))
    asks = {
        each["data-api"].split("/")[1]: "data-ask" in str(each)
        for each in BeautifulSoup(pages, "html.parser").select("[data-api^=DELETE]")
    }
    assert asks == {"modes": True, "attachments": True, "actions": True, "sources": True}
