"""Template tags for icons, for Markdown that a model wrote, and for joining sentences."""

import html
import re
from functools import cache, lru_cache
from pathlib import Path

from django import template
from django.conf import settings
from django.templatetags.static import static
from django.utils.html import format_html, strip_tags
from django.utils.safestring import SafeString

from cocreate.text.commonmark import screen_parser
from cocreate.text.plain import join_sentences

register = template.Library()

SPRITE = "vendor/icons.svg"
# No raw HTML, and no images: fetching one would tell its host whatever the model put in the address.
_parser = screen_parser().disable("image")


@cache
def icon_names() -> list[str]:
    return re.findall(r'<symbol id="([^"]+)"', Path(settings.ASSETS_DIR, "static", SPRITE).read_text("utf-8"))


@register.simple_tag
@lru_cache(maxsize=256)
def icon(name: str) -> SafeString:
    """An icon of the sprite. Anything else, such as an emoji, is shown as text."""
    if name in icon_names():
        return format_html(
            '<svg class="icon" aria-hidden="true"><use href="{}#{}"/></svg>', static(SPRITE), name
        )
    return format_html('<span class="icon" aria-hidden="true">{}</span>', name[:2])


@register.filter
def markdown(text: str) -> SafeString:
    return SafeString(_parser.render(text))


@register.filter
def plain(text: str) -> str:
    """Markdown's words on one line, without its marks."""
    return " ".join(html.unescape(strip_tags(_parser.render(text))).split())


@register.filter(is_safe=True)
def sentences(lines: str) -> str:
    """For `{% filter sentences %}` around translated sentences, one on each line."""
    return join_sentences(*map(str.strip, lines.splitlines()))
