"""The selection and the cursor that go with a chat message."""

from tests.scripted_model import text_of
from tests.teams.conftest import join, viewer  # noqa: F401

TEXT = "The tide was low. Only a fool walks out so far. Gulls cried."
SELECTED = {"before": "The tide was low. ", "text": "Only a fool walks out so far.", "after": " Gulls cried."}


def test_the_agent_knows_what_this_means_and_only_answers(project, viewer, model):  # noqa: F811
    document = project.add_document("Essay", TEXT)
    model.will("A little.", "The gulls.", "Yes.")
    for message, selected in [
        ("Is this too harsh?", SELECTED),
        ("What belongs here?", {"before": "so far.", "after": " Gulls"}),
        ("Sure?", None),
    ]:
        run = viewer.chat(message, document_id=document["id"], selected=selected)
        assert run["status"] == "success" and not run["documents"]
    first, second, third = map(text_of, model.requests)
    assert '<selection follows="The tide was low.">\nOnly a fool walks out so far.\n</selection>' in first
    assert "so far.‸ Gulls" in second and "‸" not in third
    assert "Only a fool walks out so far.\n</selection>\nIs this too harsh?" in third
    assert viewer.messages()[0] == ("user", "Is this too harsh?")
    assert "document_id" in viewer.api.refusal("POST", f"{viewer.path}/chat", message="Hm", selected=SELECTED)
