"""What research brings back: a page, or the reason why there is none."""

from dataclasses import dataclass
from typing import Any

from django.utils.translation import gettext as _

from agents.research.addresses import is_web_address
from cocreate.errors import Refusal
from cocreate.text.plain import storable

MAX_LINE = 300
MAX_TEXT = 200_000


class ResearchError(Refusal):
    """Its message is for the writer, and names the cause."""


def one_line(text: str) -> str:
    return " ".join(storable(text).split())[:MAX_LINE]


def require_web_address(url: str) -> None:
    if not is_web_address(url):
        raise ResearchError(
            _("“%(address)s” is not a valid http:// or https:// address.") % {"address": one_line(url)}
        )


@dataclass(frozen=True)
class Page:
    """Made storable and cut to size on creation, since every field comes from a stranger."""

    url: str
    title: str
    text: str
    author: str = ""
    published: str = ""

    def __post_init__(self) -> None:
        require_web_address(self.url)
        cleaned = {
            "title": one_line(self.title) or one_line(self.url),
            "text": storable(self.text)[:MAX_TEXT],
            "author": one_line(self.author),
            "published": one_line(self.published),
        }
        for name, value in cleaned.items():
            object.__setattr__(self, name, value)

    def as_result(self) -> dict[str, Any]:
        """In Open Canvas's shape."""
        about = {"title": self.title, "author": self.author, "publishedDate": self.published}
        return {"pageContent": self.text, "metadata": {"id": self.url, "url": self.url, **about}}
