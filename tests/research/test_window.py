"""A turn that has every part of the context at once."""

import pytest

from memory.models import MemoryItem
from tests.scripted_model import calls, text_of
from tests.test_context import fits


@pytest.mark.parametrize("filler", ["Knead the dough well. ", "把面团揉到光滑。"], ids=["English", "Chinese"])
def test_a_turn_with_every_part_of_the_context_fits_a_small_window(
    project, model, internet, api, writer, configure, filler
):
    configure(cocreate_context_window=8192)

    def long(mark, length=2000):
        return (f"{mark} " + filler * length)[:length]

    api.ok("POST", f"{project.path}/phases", name="Draft", guidance=long("GUIDANCE"))
    traits = {name: long(name.upper(), 1000) for name in ("voice", "audience", "avoid", "sample")}
    api.ok("PATCH", project.path, creator_profile_id=api.ok("POST", "/profiles", name="Me", **traits)["id"])
    persona = api.ok("POST", f"{project.path}/personas", name="Mia", background=long("PERSONA"))
    mode = api.ok("POST", "/modes", name="mine", system_prompt=long("IDENTITY", 200))
    api.post(f"/modes/{mode['id']}/files", files={"file": ("guide.md", long("REFERENCE", 20_000))})
    api.ok("POST", f"{project.path}/conversations", mode="mine", persona_id=persona["id"])
    MemoryItem.objects.bulk_create(
        MemoryItem(
            owner=writer, project_id=project.id, sequence=number + 1, content=long(f"MEMORY {number}", 160)
        )
        for number in range(40)
    )
    outline = project.add_document("Outline", long("OUTLINE", 20_000))
    lesson = project.add_document("Lesson", brief=long("BRIEF", 4000), builds_on=[outline["id"]])
    file = project.attach("notes.txt", long("ATTACHED", 20_000))
    internet.results = [
        {"title": "Rye", "url": f"https://rye.test/{n}", "text": long("SOURCE")} for n in range(5)
    ]

    model.will(
        "search",
        "rye",
        calls("generate_field_content", name="Lesson", instruction="Write it"),
        "Rye [1].",
        "Done.",
    )
    cards = project.cards(
        "Write it", mode="mine", document_id=lesson["id"], attachments=[file["id"]], webSearchEnabled=True
    )
    assert [card["status"] for card in cards] == ["success", "success"]
    assert all(map(fits, model.requests))
    assert model.requests[3]["max_tokens"] > 600
    marks = ["GUIDANCE", "VOICE", "SAMPLE", "PERSONA", "REFERENCE", "MEMORY", "BRIEF", "ATTACHED", "SOURCE"]
    deciding, writing = map(text_of, model.requests[2:4])
    assert [mark for mark in marks if mark not in deciding] == []
    assert [mark for mark in [*marks, "OUTLINE"] if mark not in writing] == []
