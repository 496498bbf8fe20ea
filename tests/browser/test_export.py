"""Making a book in the studio."""

from zipfile import ZipFile

import pypdfium2
import pytest
from playwright.sync_api import expect

from tests.files.conftest import picture


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def downloaded(page, name):
    with page.expect_download() as download:
        press(page, name)
    return download.value.path()


@pytest.mark.slow
def test_a_book_gets_its_author_and_cover_and_a_document_its_pictures_and_comments(studio, project):
    address = project.api.post(f"{project.path}/images", files={"file": ("a.png", picture())}).json()["url"]
    document = project.add_document("Dawn", f"Early.\n\n![]({address})")
    project.api.post(
        f"/documents/{document['id']}/comments", json={"start": 0, "end": 5, "text": "Too early?"}
    )
    page = studio()
    page.get_by_label("More for this document").click()
    assert (
        f"images/{address.rpartition('/')[2]}.png"
        in ZipFile(downloaded(page, "Export as Markdown")).namelist()
    )
    page.get_by_label("More for this document").click()
    marked = ZipFile(downloaded(page, "Export for Word, with suggestions and comments"))
    assert b"Too early?" in marked.read("word/comments.xml")

    page.get_by_label("More for the project").click()
    press(page, "Export several…")
    press(page, "Author, cover, paper and Word template…")
    page.get_by_label("Author, for the title page").fill("Ada")
    cover = {"name": "cover.png", "mimeType": "image/png", "buffer": picture(size=(60, 90))}
    page.locator("#cover-file").set_input_files(cover)
    expect(page.get_by_role("img", name="Cover")).to_be_visible()
    press(page, "Save")
    expect(page.locator("#window")).to_be_hidden()
    pdf = pypdfium2.PdfDocument(downloaded(page, "PDF"))
    assert (len(pdf), "Ada" in pdf[1].get_textpage().get_text_bounded()) == (4, True)
