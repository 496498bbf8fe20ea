from playwright.sync_api import expect

from tests.browser.conftest import editor
from tests.files.word_files import added, comment, commented, p, r, struck, word_file


def test_an_import_says_what_it_left_out_and_an_edited_file_comes_back_by_the_menu(studio):
    page = studio()
    draft = word_file(p("The quick fox jumps.", r("Unseen", "<w:vanish/>")))
    page.locator("#import-file").set_input_files({"name": "Fox.docx", "mimeType": "", "buffer": draft})
    expect(editor(page)).to_have_text("The quick fox jumps.")
    expect(page.locator("#report")).to_have_text("Fox: Hidden text was left out.")

    body = p("The ", struck("quick"), added("slow"), " fox ", commented(1, r("jumps")), ".")
    page.locator("details:has([data-bin]) > summary").click()
    with page.expect_file_chooser() as chooser:
        page.get_by_role("button", name="Take back an edited file").click()
    edited = word_file(body, comments=comment(1, "How high?"))
    chooser.value.set_files({"name": "Fox.docx", "mimeType": "", "buffer": edited})
    expect(page.locator("#report")).to_have_text("New suggestions: 1. New comments: 1.")
    expect(editor(page)).to_contain_text("slow")
