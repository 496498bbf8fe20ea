"""Phases, templates, briefs, outlines, search and creator profiles."""

import pytest
from bs4 import BeautifulSoup

from cocreate.documents.planning.outline_parser import Part, parts_of
from cocreate.project_templates.models import Template
from tests.scripted_model import calls, text_of


@pytest.fixture
def course(api):
    return api.project("Sourdough", template="course")


def current_phase(project):
    current = project.api.ok("GET", project.path)["current_phase_id"]
    return next((name for name, id in project.phases().items() if id == current), None)


def test_each_shipped_template_runs_from_intent_to_evaluation(api):
    templates = api.items("/templates")
    assert {each["key"] for each in templates} == {
        kind + tongue for kind in ("article", "course", "launch") for tongue in ("", "-zh")
    }
    for template in templates:
        project = api.project(template=template["key"])
        phases, (first, *rest) = list(project.phases()), project.documents().values()
        assert (len(phases), phases[0], phases[-1]) in [(5, "Intent", "Evaluation"), (5, "意图", "评估")]
        assert current_phase(project) == phases[0]
        assert first["brief"]
        assert all(each["brief"] and each["builds_on"] and each["phase_id"] for each in rest)
    assert "course-zh" in api.refusal("POST", "/projects", name="x", template="novel")
    assert len(api.items("/projects")) == 6


def test_the_agent_follows_the_current_phases_guidance_and_moves_on(course, model):
    model.will(
        "What is it about?", calls("advance_to_phase"), calls("advance_to_phase", name="Desing"), "Done."
    )
    course.chat("Hello")
    assert "Interview the writer" in text_of(model.requests[0])
    moved, wrong = course.cards("Next")
    assert (moved["status"], current_phase(course)) == ("success", "Audience research")
    assert "The nearest are: Design" in wrong["text"]
    assert "Keep evidence apart" in text_of(model.requests[-1])
    course.api.ok("POST", f"{course.path}/advance", phase_id=course.phases()["Evaluation"])
    assert "last phase" in course.api.refusal("POST", f"{course.path}/advance")


def test_phases_are_added_moved_binned_and_restored_by_hand(project, api):
    first, second = (api.ok("POST", f"{project.path}/phases", name=name) for name in ("Draft", "Polish"))
    document = project.add_document("Notes")
    assert (current_phase(project), document["phase_id"]) == ("Draft", first["id"])
    assert "already has a phase" in api.refusal("PATCH", f"/phases/{second['id']}", name=" draft ")
    api.ok("PATCH", f"/phases/{second['id']}", index=0)
    assert list(project.phases()) == ["Polish", "Draft"]
    api.ok("DELETE", f"/phases/{first['id']}")
    assert (current_phase(project), project.page(document)["phase_id"]) == ("Polish", None)
    api.ok("PATCH", f"/phases/{first['id']}", binned=False)
    assert list(project.phases()) == ["Polish", "Draft"]


def test_a_restored_phase_gets_back_the_documents_that_were_not_moved_meanwhile(project, api):
    first, second = (
        api.ok("POST", f"{project.path}/phases", name=name)["id"] for name in ("Draft", "Polish")
    )
    documents = [project.add_document(name) for name in ("Stays", "Moved")]
    documents.append(project.add_document("Loose"))
    api.ok("PATCH", f"/documents/{documents[2]['id']}", phase_id=None)
    api.ok("DELETE", f"/phases/{first}")
    api.ok("PATCH", f"/documents/{documents[1]['id']}", phase_id=second)
    api.ok("PATCH", f"/phases/{first}", binned=False)
    assert [project.page(each)["phase_id"] for each in documents] == [first, second, None]


def test_the_agent_manages_the_structure(course, model):
    def step(**arguments):
        return calls("manage_structure", **arguments)

    model.will(
        step(action="add", what="phase", name="Promotion", position=5, brief="Sell it."),
        step(action="add", name="Flyer", phase="promotion", brief="One page.", builds_on=["Intent"]),
        step(action="change", name="Flyer", new_name="Poster"),
        step(action="change", name="Intent", builds_on=["Poster"]),
        step(action="bin", name="Pilot plan"),
        step(action="bin"),
        "Done.",
    )
    cards = course.cards("Rearrange", document_id=course.documents()["Audience"]["id"])
    assert [card["status"] for card in cards] == ["success"] * 3 + ["error", "success", "error"]
    assert "in a circle" in cards[3]["text"]
    documents = course.documents()
    assert list(documents) == ["Intent", "Audience", "Outline", "Poster"]
    poster = documents["Poster"]
    assert (poster["brief"], poster["builds_on"], poster["phase_id"]) == (
        "One page.",
        [documents["Intent"]["id"]],
        course.phases()["Promotion"],
    )
    assert documents["Intent"]["builds_on"] == []


def test_a_document_is_written_from_its_plan_and_is_marked_when_that_changes(course, model, api):
    intent, audience = (course.documents()[name] for name in ("Intent", "Audience"))

    def is_behind():
        return course.page(audience)["out_of_date"]

    course.save(intent, "Bread for night workers.")
    assert not is_behind()
    model.will("They are tired.", "Done.", "They are early risers.", "Done.")
    course.chat(document_id=audience["id"], next="generateArtifact")
    assert all(
        words in text_of(model.requests[0])
        for words in ("Bread for night workers.", "three biggest obstacles")
    )
    assert not is_behind()

    course.save(intent, "Bread for nobody.")
    assert is_behind()
    course.save(intent, "Bread for night workers.")
    assert not is_behind()

    course.save(intent, "Bread for early risers.")
    course.save(audience, "They are very tired.")
    assert is_behind()
    course.chat(document_id=audience["id"], update=True)
    assert "Bread for early risers." in text_of(model.requests[2])
    assert not is_behind()

    assert api.ok("PATCH", f"/documents/{audience['id']}", brief="Only their goals.")["out_of_date"]
    assert not api.ok("POST", f"/documents/{audience['id']}/up-to-date")["out_of_date"]


@pytest.mark.parametrize(
    ("outline", "parts"),
    [
        (
            "# Plan\n\n## Lesson 1: Flour\n- Types\n\n## Lesson 2: Water\nHydration.\n\n## Notes\nLater.",
            [("Lesson 1: Flour", "- Types"), ("Lesson 2: Water", "Hydration.")],
        ),
        (
            "## Module 1\n### Lesson 1\na\n### Lesson 2\nb\n## Module 2\n### Lesson 3\nc",
            [("Lesson 1", "a"), ("Lesson 2", "b"), ("Lesson 3", "c")],
        ),
        (
            "# 大纲\n\n**第一课：和面**\n目标是成团。\n\n**第二课：发酵**\n\n- 看温度",
            [("第一课：和面", "目标是成团。"), ("第二课：发酵", "- 看温度")],
        ),
        (
            "1. Flour — which to buy\n   - Rye\n2. Water\n\nGood luck!",
            [("Flour", "which to buy\n- Rye"), ("Water", "")],
        ),
        (
            "Chapter 1 - Home\nChapter 2 - Away\nShe leaves.",
            [("Chapter 1 - Home", ""), ("Chapter 2 - Away", "She leaves.")],
        ),
        (
            "| No. | Title | Goal |\n|--|--|--|\n| Lesson 1 | Flour | Buy well |\n| Lesson 2 | Water | Weigh |",
            [("Lesson 1: Flour", "Buy well"), ("Lesson 2: Water", "Weigh")],
        ),
        (
            "# Title\n\n## Rise\nUp.\n### Detail\nMore.\n## Fall\n```\n## not a heading\n```",
            [("Rise", "Up.\n### Detail\nMore."), ("Fall", "```\n## not a heading\n```")],
        ),
        (
            "## Goals\n- Bake\n- Sell\n\n## Lessons\nIn order:\n\n1. Flour\n   - Rye\n2. Water\n\n## Notes\nLater.",
            [("Flour", "- Rye"), ("Water", "")],
        ),
        ("## 一、目标\n学会。\n## 二、课程安排\n- 和面\n- 发酵", [("和面", ""), ("发酵", "")]),
        ("## Rise\nUp.\n## Lessons learned\n- a\n- b", [("Rise", "Up."), ("Lessons learned", "- a\n- b")]),
        ("# 大纲\n一、和面\n1、称量\n2、揉\n二、发酵", [("一、和面", "1、称量\n2、揉"), ("二、发酵", "")]),
        ("1、和面\n成团。\n2、发酵", [("1、和面", "成团。"), ("2、发酵", "")]),
        (
            "Week 1: Flour\nWeek 2: Water\n- Weigh\nWeek 3: Salt",
            [("Week 1: Flour", ""), ("Week 2: Water", "- Weigh"), ("Week 3: Salt", "")],
        ),
        (
            "## Aim\nBake.\n## Plan\n| # | Title | Goal |\n|--|--|--|\n| 1 | Flour | Buy |\n|2.|Water|Weigh|\n| Total | | |",
            [("Flour", "Buy"), ("Water", "Weigh")],
        ),
        (
            "## Aim\n## 🌾 Lesson 1 — Flour\na\n## 2. Lesson 2: Water\n## Notes",
            [("🌾 Lesson 1: Flour", "a"), ("2. Lesson 2: Water", "")],
        ),
        ("## Aim\n## 1. Flour\na\n## 2) Water\n## Notes", [("1. Flour", "a"), ("2) Water", "")]),
        (
            "## Module 1\n### 1.1 Flour\na\n### 1.2 Water\n## Module 2\n### 2.1 Salt",
            [("1.1 Flour", "a"), ("1.2 Water", ""), ("2.1 Salt", "")],
        ),
        ("Module 1\n1.1 Flour\nModule 2\n2.1 Salt", [("1.1 Flour", ""), ("2.1 Salt", "")]),
        ("## Week 1\n1.5 hours\n\n## Week 2\n2.5 hours", [("Week 1", "1.5 hours"), ("Week 2", "2.5 hours")]),
        ("## Module 1\n### Lessons\n- a\n## Module 2\n### Lessons\n- b", [("a", ""), ("b", "")]),
        ("## 第一周\n## 第二周\n## 课程安排\n- 周二\n- 周四", [("第一周", ""), ("第二周", "")]),
        (
            "# Buch\n## Vorwort\nWarum.\n## 1. Mehl\na\n## Zwischenspiel\n## 2. Wasser\nb\n## Nachwort\nDank.",
            [
                ("Vorwort", "Warum."),
                ("1. Mehl", "a"),
                ("Zwischenspiel", ""),
                ("2. Wasser", "b"),
                ("Nachwort", "Dank."),
            ],
        ),
        (
            "## Preface\n## Part 1\n### Chapter 1\n### Quiz\n## Part 2\n### Chapter 2\n### Quiz\n## Epilogue",
            [(name, "") for name in ("Preface", "Chapter 1", "Quiz", "Chapter 2", "Quiz 2", "Epilogue")],
        ),
        (
            "Here it is:\n\n- まえがき\n  - 動機\n- 第1章 粉\n- 第2章 水\n- あとがき\n\nEnjoy",
            [("まえがき", "- 動機"), ("第1章 粉", ""), ("第2章 水", ""), ("あとがき", "")],
        ),
        (
            "**序言**\n缘起\n\n**第一章**\n和面\n\n**第二章**\n发酵\n\n**后记**\n致谢",
            [("序言", "缘起"), ("第一章", "和面"), ("第二章", "发酵"), ("后记", "致谢")],
        ),
        (
            "Prologue\nChapter 1\nChapter 2\nEpilogue",
            [(name, "") for name in ("Prologue", "Chapter 1", "Chapter 2", "Epilogue")],
        ),
        (
            "Lesson 1\nGoal: mix\nLesson 2\nGoal: bake",
            [("Lesson 1", "Goal: mix"), ("Lesson 2", "Goal: bake")],
        ),
        (
            "| # | Title | Goal |\n|--|--|--|\n| – | Preface | Why |\n| 1 | Flour | Buy |\n| 2 | Water | Weigh |",
            [("Preface", "Why"), ("Flour", "Buy"), ("Water", "Weigh")],
        ),
        ("Just a paragraph.\n\nAnd another.", []),
    ],
)
def test_an_outlines_parts_are_found_however_it_is_laid_out(outline, parts):
    assert parts_of(outline) == [Part(*part) for part in parts]


def test_an_outline_becomes_documents_and_splitting_again_renews_only_unedited_briefs(course, model, api):
    outline = course.documents()["Outline"]
    assert "No lessons or chapters" in api.refusal("POST", f"/documents/{outline['id']}/split")
    course.save(outline, "## Lesson 1: Flour\nTypes.\n\n## Lesson 2: Water\nHydration.")
    model.will(calls("manage_structure", action="split", name="Outline"), "Done.")
    course.chat("Split it")
    flour = course.documents()["Lesson 1: Flour"]
    assert (flour["brief"], flour["builds_on"], flour["phase_id"]) == (
        "Types.",
        [outline["id"]],
        course.phases()["Production"],
    )
    course.save(flour, "Mine.")
    api.ok("PATCH", f"/documents/{course.documents()['Lesson 2: Water']['id']}", brief="My own.")
    course.save(outline, "## Lesson 1: Flour\nMills.\n\n## Lesson 2: Water\nHydration.\n\n## Lesson 3: Salt")
    made = api.ok("POST", f"/documents/{outline['id']}/split")
    assert [(each["text"], each["brief"]) for each in made] == [
        ("Mine.", "Mills."),
        ("", "My own."),
        ("", ""),
    ]
    assert len(course.documents()) == 7


def test_a_section_that_is_about_the_outline_is_offered_but_not_ticked(project, client, writer, model):
    outline = project.add_document("Outline", "## Goals\n## Preface\n## Chapter 1\n## Chapter 2")
    client.force_login(writer)
    form = BeautifulSoup(client.get(f"/documents/{outline['id']}/split").text, "html.parser")
    assert [(box.parent.text, box.has_attr("checked")) for box in form.select("[name=parts]")] == [
        ("Goals", False),
        ("Preface", True),
        ("Chapter 1", True),
        ("Chapter 2", True),
    ]
    model.will(calls("manage_structure", action="split", name="Outline"), "Done.")
    project.chat("Split it")
    assert list(project.documents()) == ["Outline", "Preface", "Chapter 1", "Chapter 2"]
    assert "got no document: Goals." in text_of(model.requests[-1])


def test_a_change_to_the_outline_reaches_the_briefs(project, model, api, client, writer):
    def plan(*lessons):
        return "\n".join(f"## Lesson {number}: {text}" for number, text in enumerate(lessons, 1))

    def brief_written_from(document, **fields):
        model.will("The new text.", "Done.")
        project.chat(document_id=document["id"], **fields)
        return text_of(model.requests[-2]).partition("The brief of ")[2].split("\n")[:2]

    before = ("Flour\nWheat.", "Water\nCold.", "Salt\nFine.", "Heat\nLow.", "Rest\nShort.", "Tins\nAny.")
    outline = project.add_document("Outline", plan(*before))
    flour, water, salt, heat, rest, tins = api.ok("POST", f"/documents/{outline['id']}/split")
    for document in (flour, salt, heat, rest):
        project.save(document, "Old text.")
    api.ok("PATCH", f"/documents/{flour['id']}", name="My flour")
    api.ok("PATCH", f"/documents/{heat['id']}", brief="My own.")
    project.save(outline, plan("Flour\nRye.", "Salt\nCoarse.", "Water\nWarm.", "Heat\nHigh.", "Proof\nLong."))

    assert brief_written_from(flour, update=True) == ['"My flour":', "Rye."]
    client.force_login(writer)
    assert "Warm." in client.get(f"/documents/{water['id']}/plan").text
    assert brief_written_from(water, next="generateArtifact") == ['"Lesson 3: Water":', "Warm."]
    assert brief_written_from(heat, update=True) == ['"Lesson 4: Heat":', "My own."]
    assert brief_written_from(rest, update=True) == ['"Lesson 5: Proof":', "Long."]
    assert api.ok("POST", f"/documents/{salt['id']}/up-to-date")["brief"] == "Coarse."
    assert not any(each["out_of_date"] for each in project.documents().values())
    assert len(api.ok("POST", f"/documents/{outline['id']}/split")) == 5
    assert (len(project.documents()), project.page(tins)["brief"]) == (7, "Any.")


def test_a_project_becomes_a_template_for_its_owner_alone(course, api, api_of, owner):
    course.save(course.documents()["Intent"], "Bread.")
    bare, full = (
        api.ok("POST", f"{course.path}/template", with_text=with_text) for with_text in (False, True)
    )
    assert api.project(template=bare["id"]).texts()["Intent"] == ""
    copy = api.project(template=full["id"])
    documents = copy.documents()
    assert list(copy.phases()) == list(course.phases())
    assert (documents["Intent"]["text"], documents["Audience"]["builds_on"]) == (
        "Bread.",
        [documents["Intent"]["id"]],
    )
    assert "no template" in api_of(owner).refusal("POST", "/projects", name="x", template=full["id"])


def test_a_template_is_edited_in_the_admin_which_checks_its_links(client, owner):
    client.force_login(owner)
    form = {"name": "Memo", "key": "memo", "offered": "on", "phases-0-name": "Think", "phases-0-position": 1}
    for number, name in enumerate(["Facts", "Memo"]):
        form |= {
            f"documents-{number}-{field}": value
            for field, value in {
                "name": name,
                "position": number,
                "kind": "markdown",
                "phase": "think",
            }.items()
        }
    form |= {
        "phases-TOTAL_FORMS": 1,
        "phases-INITIAL_FORMS": 0,
        "documents-TOTAL_FORMS": 2,
        "documents-INITIAL_FORMS": 0,
    }
    refused = client.post("/admin/starters/template/add/", {**form, "documents-1-builds_on": "Fact"})
    assert "“Fact” is not one of: Facts, Memo." in refused.text
    client.post("/admin/starters/template/add/", {**form, "documents-1-builds_on": "facts\r\n\r\n"})
    assert not owner.memberships.exists()
    client.post("/", {"name": "Budget", "template": Template.objects.get(key="memo").pk})
    assert owner.memberships.get().project.documents.get(name="Memo").builds_on.get().name == "Facts"


def test_search_finds_passages_in_documents_and_attachments_in_both_languages(project, model, api):
    project.add_document("甲", "😀 开头\n\n这门课的定价是九十九元。\n策略另说。")
    project.add_document("B", "Éclairs need choux.\nThe price of flour rose.\nFlour again.")
    api.ok("DELETE", f"/documents/{project.add_document('Binned', '定价')['id']}")
    project.attach("notes.txt", "对手的定价更低。")

    def found(query):
        return [
            (each["name"], each["text"])
            for each in api.get(f"{project.path}/search", params={"q": query}).json()["items"]
        ]

    assert found("定价") == [("甲", "这门课的定价是九十九元。"), ("notes.txt", "对手的定价更低。")]
    assert api.items(f"{project.path}/search?q=定价")[0]["start"] == 10
    assert ("甲", "策略另说。") in found("定价策略")
    assert found("éCLAIRS") == [("B", "Éclairs need choux.")]
    assert found("flour price") == [("B", "The price of flour rose.")]
    project.attach("mac.txt", "Cafe\u0301\u00a0noir")
    assert found('"café noir"') == [("mac.txt", "Cafe\u0301\u00a0noir")]
    assert found("%.*") == []
    model.will(calls("search_fields", query="定价"), "九十九元。")
    project.chat("多少钱？")
    assert "九十九元" in model.requests[-1]["messages"][-1]["content"]


def test_the_chosen_creator_profile_shapes_chat_and_writing(project, model, api, api_of, owner):
    profile = api.ok(
        "POST",
        "/profiles",
        name="Me",
        voice="Dry.",
        audience="Bakers.",
        avoid="Puns.",
        sample="Flour is patient.",
    )
    theirs = api_of(owner).ok("POST", "/profiles", name="Theirs")
    assert api.patch(project.path, json={"creator_profile_id": theirs["id"]}).status_code == 404
    api.ok("PATCH", project.path, creator_profile_id=profile["id"])
    model.will("Text.", "Done.", "Hello.")
    project.chat("A post", next="generateArtifact")
    assert all(
        words in model.requests[0]["messages"][0]["content"]
        for words in ("Dry.", "Bakers.", "Puns.", "Flour is patient.")
    )
    api.ok("PATCH", project.path, creator_profile_id=None)
    project.chat("Hi")
    assert "Puns." not in text_of(model.requests[-1])
