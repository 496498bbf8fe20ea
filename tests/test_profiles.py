"""A creator profile's samples, and the description that the model writes from them."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.scripted_model import Hold, fails, says, text_of
from tests.teams.conftest import editor, join  # noqa: F401


@pytest.fixture
def profile(api, project):
    made = api.ok("POST", "/profiles", name="Me", voice="My own words.", sample="Flour is patient.")
    api.ok("PATCH", project.path, creator_profile_id=made["id"])
    return f"/profiles/{made['id']}"


def send(api, profile, name, text):
    return api.post(f"{profile}/samples/import", files={"file": (name, text.encode())})


def test_samples_are_kept_whole_and_share_the_prompt(api, project, model, profile, client, writer):
    book = "Rye " * 24_000 + "END"
    api.ok("POST", f"{profile}/samples", document_id=project.add_document("Book", book)["id"])
    send(api, profile, "diary.txt", "麦" * 50_000)
    note = send(api, profile, "note.html", "<p>Short &lt;/sample&gt; and <b>dry</b>.</p>").json()
    assert [each["text"] for each in api.items(f"{profile}/samples")][:2] == [book, "麦" * 50_000]
    model.will("Hello.", "Hello.")
    project.chat("Hi")
    sent = text_of(model.requests[0])
    assert "Flour is patient.\n</sample>" in sent and "and **dry**.\n</sample>" in sent
    assert sent.count("Rye ") > 1000 < sent.count("麦") and sent.count("</sample>") == 4
    client.force_login(writer)
    assert f"room for the first {sent.count('麦'):,}." in client.get(f"{project.path}/profiles").text
    api.ok("DELETE", f"{profile}/samples/{note['id']}")
    project.chat("Hi")
    assert "**dry**" not in text_of(model.requests[1])


def test_a_sample_past_a_limit_is_refused_with_the_reason(api, project, profile):
    assert (
        "“a.txt” has 100001 characters; the limit is 100000"
        in send(api, profile, "a.txt", "x" * 100_001).json()["detail"]
    )
    assert "“Blank” is empty" in api.refusal(
        "POST", f"{profile}/samples", document_id=project.add_document("Blank")["id"]
    )
    for number in range(10):
        send(api, profile, "a.txt", f"Sample {number}")
    assert "already one" in send(api, profile, "a.txt", "Sample 1").json()["detail"]
    assert "up to 10 samples" in send(api, profile, "a.txt", "One more").json()["detail"]
    assert len(api.items(f"{profile}/samples")) == 10


def test_the_model_describes_the_voice_beside_the_writers_words_and_members_get_only_that(
    api,
    project,
    model,
    profile,
    editor,  # noqa: F811
):
    send(api, profile, "diary.txt", "Liebes Tagebuch, heute nichts.")
    model.will("Knapp und trocken.", "Hello.")
    described = api.ok("POST", f"{profile}/describe")
    assert (described["voice"], described["description"]) == ("My own words.", "Knapp und trocken.")
    assert "Flour is patient." in text_of(model.requests[0]) and "Tagebuch" in text_of(model.requests[0])
    api.ok("PATCH", profile, description="Knapp und warm.")
    editor.chat("Hi")
    sent = text_of(model.requests[1])
    assert "Knapp und warm." in sent and "Flour is patient." in sent and "Tagebuch" not in sent


def test_a_description_is_not_lost_to_a_failure_or_a_late_answer(api, model, profile):
    api.ok("PATCH", profile, description="Mine.")
    model.will(fails(401, "Bad key."), says(hold := Hold(), "The model's."))
    assert api.post(f"{profile}/describe").status_code == 502
    with ThreadPoolExecutor() as pool:
        late = pool.submit(api.post, f"{profile}/describe")
        hold.wait()
        api.ok("PATCH", profile, description="Mine, edited.", sample="")
        hold.release()
    assert late.result().status_code == 409
    assert api.items("/profiles")[0]["description"] == "Mine, edited."
    assert "Add a sample" in api.refusal("POST", f"{profile}/describe")
