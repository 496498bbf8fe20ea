import re

import httpx
import pytest

from cocreate.documents.models import Document
from cocreate.links.rendering import render


def make_link(project, document, role="comment", **fields):
    return project.api.ok("POST", f"/documents/{document['id']}/links", role=role, **fields)


class Guest(httpx.Client):
    """Selects in the document as it was when they opened it."""

    def __init__(self, link):
        super().__init__(trust_env=False, verify=False)
        self.url, self.page = link["url"], render(Document.objects.get(links=link["id"]).text)
        self.get(self.url)

    def send_about(self, quote, nth=0, **fields):
        text = self.page.text
        start = [found.start() for found in re.finditer(re.escape(quote), text)][nth]
        before, after = text[max(start - 20, 0) : start], text[start + len(quote) :][:20]
        contexts = [(before, after), (before, ""), ("", after)]
        selection = {
            "quote": quote,
            "start": start,
            "fingerprint": self.page.fingerprint,
            "contexts": contexts,
        }
        return self.post(f"{self.url}/contributions", json={"name": "Mei", **selection, **fields})

    def withdrawable(self):
        return [
            str(httpx.URL(self.url).join(path))
            for path in re.findall('data-withdraw="(.*?)"', self.get(self.url).text)
        ]


@pytest.fixture
def visitor():
    with httpx.Client(trust_env=False, verify=False) as client:
        yield client
