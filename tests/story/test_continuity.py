import re

from cocreate.story.models import Contradiction
from tests.story.conftest import material, stage_of


def test_a_contradiction_is_shown_with_both_quotations_and_fixed_by_a_suggestion(story, project):
    project.add_document("One", "Ann Reed has grey eyes.")
    two = project.add_document("Two", "Bo has blue eyes, they say.\n\nSo, Ann has blue\neyes.")
    project.add_document("Three", "In her disguise, Ann has green eyes.")
    story.run("check")
    (finding,) = story.findings()
    assert (finding["first"]["quote"], finding["second"]["quote"]) == (
        "Ann Reed has grey eyes",
        "Ann has blue\neyes",
    )
    assert finding["problem"] == "grey or blue" and story.state()["checked_at"]
    assert not story.run("check") and not story.state()["check_cost"]["input_tokens"]

    suggestion = story.api.ok("POST", f"/contradictions/{finding['id']}/suggest")
    story.api.ok("POST", f"/suggestions/{suggestion['id']}/accept")
    assert project.page(two)["text"] == "Bo has blue eyes, they say.\n\nSo, Ann has grey eyes."
    assert not story.findings()
    # The writer takes the fix back.
    project.save(two, two["text"])
    assert [each["id"] for each in story.findings()] == [finding["id"]]


def test_a_dismissed_finding_stays_so(story, project):
    project.add_document("One", "Ann has grey eyes.")
    two = project.add_document("Two", "Ann has blue eyes.")
    story.run("check")
    (finding,) = story.findings()
    story.api.ok("PATCH", f"/contradictions/{finding['id']}", dismissed=True)
    project.save(two, "Today Ann has blue eyes.")
    story.run("check")
    story.run(again=True)
    story.run("check")
    assert not story.findings() and [each["id"] for each in story.findings("?dismissed=true")] == [
        finding["id"]
    ]
    story.api.ok("PATCH", f"/contradictions/{finding['id']}", dismissed=False)
    assert len(story.findings()) == 1
    # An edit that explains it ends it too.
    project.save(two, "In disguise Ann has blue eyes.")
    story.run("check")
    assert not story.findings()


def test_checking_again_looks_only_at_the_edit_and_its_subject(story, project):
    text = "\n\n".join(f"P{number} has brown eyes." for number in range(60))
    document = project.add_document("One", text)
    story.run("check")
    project.save(document, text.replace("P50 has brown eyes.", "P50 has brown eyes. P3 has blue eyes."))
    read, compare, confirm = story.run("check")
    assert "<text>\nP50 has brown eyes. P3 has blue eyes.\n</text>" in material(read)
    assert re.findall("## (.*)", material(compare)) == ["P3"] and stage_of(confirm) == "confirm"
    assert len(story.findings()) == 1


def test_in_a_small_window_every_two_facts_on_a_subject_still_meet(story, project, configure):
    configure(cocreate_context_window=4096)
    hair = [f"Ann has shade{number} hair." for number in range(150)]
    project.add_document("One", "\n\n".join(["Ann has grey eyes.", *hair, "Ann has blue eyes."]))
    compared = [each for each in story.run("check") if stage_of(each) == "compare"]
    assert len(compared) > 2 and len(story.findings()) == 1


def test_findings_follow_the_order_of_the_phases_and_go_with_a_fix_beside_their_quotation(story, project):
    first, second = (project.api.ok("POST", f"{project.path}/phases", name=name)["id"] for name in "AB")
    project.add_document("Late", "Bo has grey eyes.\n\nBo has blue eyes.", phase_id=second)
    early = project.add_document("Early", "Ann has grey eyes.\n\nAnn has blue eyes, truly.", phase_id=first)
    story.run("check")
    ann, bo = story.findings()
    assert (ann["first"]["subject"], bo["first"]["subject"]) == ("Ann", "Bo")
    Contradiction.objects.filter(pk=ann["id"]).update(old="truly", new="truly not")
    suggestion = story.api.ok("POST", f"/contradictions/{ann['id']}/suggest")
    story.api.ok("POST", f"/suggestions/{suggestion['id']}/accept")
    assert len(story.findings()) == 1
    project.save(early, early["text"])
    assert len(story.findings()) == 2


def test_the_panel_says_that_a_small_model_misses_contradictions(story, project, client, writer, configure):
    project.add_document("One", "Ann has grey eyes.")
    client.force_login(writer)
    for is_small in (False, True):
        configure(cocreate_model_needs_guidance=is_small)
        panel = client.get(f"{story.path}/list?tab=continuity").text
        assert "Check continuity" in panel and ("misses most contradictions" in panel) == is_small
