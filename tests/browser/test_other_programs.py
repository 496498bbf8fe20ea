from playwright.sync_api import expect

from tests.mcp.test_server import talk, token


def test_another_programs_changes_appear_with_its_name_and_are_undone(studio, project, api):
    document = project.add_document("Rye", "Rye is dark.")
    page, here = studio(), {"project": "Newsletter"}
    talk(
        (api.site, token(api)),
        ("remember", {**here, "content": "Keep it <b>short</b>."}),
        ("suggest_edits", {**here, "document": "Rye", "edits": [{"find": "dark", "replace": "black"}]}),
    )
    notices = page.locator("#other-programs .notice")
    expect(notices).to_contain_text(
        ["Claude · Remembered: Keep it <b>short</b>.", "Claude · Suggested edits to “Rye”"]
    )
    for path in ("/undo", "/suggestions/"):
        with page.expect_response(
            lambda response, path=path: path in response.url and response.status == 204
        ):
            notices.first.get_by_role("button", name="Undo").click()
    expect(notices).to_have_count(0)
    assert (project.memories(), project.suggestions(document)) == ([], [])
