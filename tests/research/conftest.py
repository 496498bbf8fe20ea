import pytest

from tests.research.servers import Web, allow_loopback

RESULTS = [
    {"title": "Flour [prices]", "url": "https://mill.test/a_(b)", "text": "Flour costs 2 euros."},
    {"title": "Rye", "url": "https://rye.test/", "text": "Rye is dense."},
]


@pytest.fixture
def internet(site, configure):
    """The studio's search engine, and a site that it may read."""
    with Web() as web:
        web.results = RESULTS
        configure(searxng_url=web.url)
        allow_loopback()
        yield web


def article(text):
    return f"<html><head><title>A page</title></head><body><article><p>{text}</p></article></body></html>"
