from io import BytesIO
from pathlib import Path

import PIL.Image
import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from cocreate.accounts.models import User
from cocreate.documents.files.images import NewImages
from cocreate.documents.files.uploads import Upload
from cocreate.documents.importing.to_markdown import ImageAddresses, as_markdown, open_file, open_paste
from cocreate.projects.models import Project

SAMPLES = Path(__file__).with_name("samples")


def sample(name):
    """pandoc and LibreOffice wrote the samples from essay.md, all but locked.pdf."""
    return (SAMPLES / name).read_bytes()


def picture(format="PNG", size=(30, 20), mode="RGB", **options):
    output = BytesIO()
    PIL.Image.new(mode, size).save(output, format, **options)
    return output.getvalue()


def converted(name, data):
    """A file as Markdown, for the tests of a format alone, which need no database."""
    return as_markdown(open_file(Upload(name, data)), ImageAddresses(NewImages(Project()))).original.text


def pasted(html):
    return as_markdown(open_paste(html), ImageAddresses(NewImages(Project()))).original.text.removesuffix(
        "\n"
    )


class Desk:
    """A signed-in writer with a project."""

    def __init__(self, client, name="Harbour"):
        self.client = client
        self.path = f"/api/v1/projects/{self.post('/api/v1/projects', name=name)['id']}"

    def post(self, path, **body):
        response = self.client.post(path, body, content_type="application/json")
        assert response.status_code in (200, 201), response.text
        return response.json()

    def upload(self, name, data, route="documents/import", **fields):
        return self.client.post(f"{self.path}/{route}", {"file": SimpleUploadedFile(name, data), **fields})

    def imported(self, name, data, **fields):
        response = self.upload(name, data, **fields)
        assert response.status_code == 201, response.text
        return response.json()

    def image(self, data=None):
        return self.imported("photo", data or picture(), route="images")["url"]

    def pasted(self, html):
        return self.post(f"{self.path}/markdown", html=html)["text"]

    def write(self, text, name="Essay", **fields):
        return self.post(f"{self.path}/documents", name=name, text=text, **fields)["id"]

    def export(self, document_id, format):
        response = self.client.get(f"/api/v1/documents/{document_id}/export", {"format": format})
        assert response.status_code == 200, response.text
        return response

    def export_all(self, format, *document_ids):
        return self.client.get(f"{self.path}/export", {"format": format, "document": document_ids})


@pytest.fixture
def media(settings, tmp_path):
    settings.MEDIA_ROOT = tmp_path
    return lambda: [path for path in tmp_path.rglob("*") if path.is_file()]


@pytest.fixture
def desk(client, writer, media):
    client.force_login(writer)
    return Desk(client)


@pytest.fixture
def stranger(db):
    return User.objects.create_user("stranger")
