import pytest

from agents.research.claims import claims_in
from agents.research.models import CitationCheck
from agents.research.pages import Page
from agents.research.sources import keep_sources
from cocreate.llm.tokens import estimate
from cocreate.projects.models import Project
from tests.batches.conftest import run, within
from tests.scripted_model import answers, text_of

URL = "https://mill.test/rye"


def keep(project, text, url=URL):
    return keep_sources(Project.objects.get(pk=project.id), [Page(url=url, title="Rye bread", text=text)])[0]


def checks(project, document):
    return project.api.items(f"/documents/{document['id']}/citation-checks")


def judged(*verdicts):
    return answers(
        checks=[
            {"sentence": number, "verdict": verdict, "quotations": [quotation]}
            for number, (verdict, quotation) in enumerate(verdicts, 1)
        ]
    )


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("It is old. Rye is\ndense [1]. Oats are not.", [("Rye is\ndense [1].", "[1]")]),
        (
            "Rye is dense.[1][2] Oats are not.",
            [("Rye is dense.[1][2]", "[1]"), ("Rye is dense.[1][2]", "[2]")],
        ),
        ("Rye is dense [see @doe2020, p. 3]. So.", [("Rye is dense [see @doe2020, p. 3].", "[@doe2020]")]),
        (f"Yes. [A study]({URL}) calls it dense. So.", [(f"[A study]({URL}) calls it dense.", URL)]),
        (f"Rye is dense ({URL}). So.", [(f"Rye is dense ({URL}).", URL)]),
        (f"Rye is [dense][a].\n\n[a]: {URL}", [("Rye is [dense][a].", URL)]),
        ("Rye is dense.[^n] So.\n\n[^n]: See [@doe].", [("Rye is dense.[^n]", "[@doe]")]),
        (f"Rye is dense [[1]]({URL}). So.", [(f"Rye is dense [[1]]({URL}).", URL)]),
        ("- Rye is dense [1]\n- Oats are not", [("Rye is dense [1]", "[1]")]),
        ("黑麦很密实[1]。燕麦不是。", [("黑麦很密实[1]。", "[1]")]),
        (f"Dense [1].\n\n## Sources\n\n- \\[1\\] [Rye](<{URL}>)\n", [("Dense [1].", "[1]")]),
        (f"Dense [1].\n\n## Sources\n\n1. Rye, {URL}\n", [("Dense [1].", "[1]")]),
        (f"`a[1]` ![A loaf]({URL})\n\n```\nb[2]\n```\n\n- [Further reading]({URL})", []),
    ],
)
def test_each_way_of_citing_is_found_with_its_sentence(text, expected):
    claims = claims_in(text)
    assert [(each.sentence, each.target.label or each.target.url) for each in claims] == expected
    assert all(text.startswith(each.sentence, each.start) for each in claims)


def test_each_citation_gets_a_quotation_that_is_in_its_source_or_says_why_not(project, model):
    source = keep(project, "Rye makes a\ndense loaf. It keeps for “nine days”.")
    project.attach("Oats.txt", b"Oats are soft.")
    private = project.api.ok("POST", f"{project.path}/conversations", mode="critic")["id"]
    project.attach("Diary.txt", b"A secret.", conversation_id=private)
    sentences = [
        "Rye is dense [1].",
        f"It [keeps]({URL}#top) for a month.",
        "Rye cures colds [@ryebread].",
        "Rye is blue [1].",
        "Oats are soft [@oats].",
        "I have a secret [@diary].",
        "[Spelt](https://spelt.test/) is old.",
    ]
    essay = project.add_document("Essay", " ".join(sentences))
    of_rye = judged(
        ("supported", "Rye makes a dense loaf."),
        ("contradicted", 'It keeps for "nine days".'),
        ("unsupported", ""),
        ("supported", "Rye is blue."),
    )
    model.will(
        *[lambda request: of_rye if "loaf" in text_of(request) else judged(("supported", "Oats are soft."))]
        * 2
    )
    assert run(project, kind="citations")["documents"][0]["status"] == "done"
    assert [(each["sentence"], each["verdict"], each["quotation"]) for each in checks(project, essay)] == [
        (sentences[0], "supported", "Rye makes a dense loaf."),
        (sentences[1], "contradicted", "It keeps for “nine days”."),
        (sentences[2], "unsupported", ""),
        (sentences[3], "misquoted", ""),
        (sentences[4], "supported", "Oats are soft."),
        (sentences[5], "unavailable", ""),
        (sentences[6], "unavailable", ""),
    ]

    project.save(essay, essay["text"].replace("a month", "nine days"))
    assert [each["verdict"] for each in checks(project, essay)][:2] == ["supported", "unchecked"]
    model.will(judged(("supported", "It keeps for “nine days”.")))
    run(project, kind="citations")
    assert text_of(model.requests[-1]).count("<sentence ") == 1 and CitationCheck.objects.count() == 5

    project.api.ok("DELETE", f"/sources/{source.pk}")
    assert [each.quotation for each in CitationCheck.objects.all()] == ["Oats are soft."]
    assert checks(project, essay)[0]["verdict"] == "unavailable"


def test_a_texts_own_numbered_reference_is_not_taken_for_the_projects_source(project):
    keep(project, "Rye is dense.")
    essay = project.add_document("Essay", "In [1887] it was dense [1].\n\n[1] Doe, A History of Wheat.")
    assert [(each["citation"], each["verdict"]) for each in checks(project, essay)] == [
        ("[1]", "unavailable")
    ]


def test_a_long_source_is_read_in_parts_that_fit_the_likeliest_first(project, model, configure):
    configure(cocreate_context_window=8000)
    keep(project, "The mill turns all day.\n" * 900 + "Pumpernickel bakes for sixteen hours.\n")
    essay = project.add_document("Essay", "Pumpernickel takes sixteen hours [1]. Swans are green [1].")
    found = judged(("supported", "Pumpernickel bakes for sixteen hours."), ("unsupported", ""))
    model.will(found, *[judged(("unsupported", ""))] * 2)
    run(project, kind="citations")
    assert [each["verdict"] for each in checks(project, essay)] == ["supported", "unsupported"]
    assert sum(within("source", each).count("The mill turns") for each in model.requests) >= 900
    assert all(estimate(text_of(each)) < 4000 for each in model.requests)


def test_a_small_model_says_that_it_read_only_part_of_a_long_source(project, model, guided):
    keep(project, "The mill turns all day.\n" * 900)
    essay = project.add_document("Essay", "Swans are green [1].")
    model.will(*[answers(closest="The mill turns all day.", verdict="unsupported")] * 3)
    run(project, kind="citations")
    assert [(each["verdict"], each["is_partial"]) for each in checks(project, essay)] == [
        ("unsupported", True)
    ]
    project.api.ok("DELETE", f"/documents/{essay['id']}/citation-checks")
    assert [each["verdict"] for each in checks(project, essay)] == ["unchecked"]
