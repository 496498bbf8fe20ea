"""A project's settings for its exports: the paper, the author, the language, the cover and the Word template."""

import re

from django.utils.translation import gettext as _

from cocreate.documents.converters import pandoc
from cocreate.documents.exporting.manuscript import Manuscript
from cocreate.documents.exporting.tree import tree_of
from cocreate.documents.files.images import own_image, url_of
from cocreate.documents.files.uploads import MEGABYTE, Upload
from cocreate.documents.models import ExportSettings, Image
from cocreate.errors import Refusal
from cocreate.projects.models import Project
from cocreate.text.plain import clean_line, clean_text

LANGUAGE_TAG = re.compile(r"([a-z]{2,3}(-[a-z]{4})?(-[a-z]{2}|-\d{3})?)?", re.IGNORECASE | re.ASCII)
MAX_TEMPLATE_BYTES = 32 * MEGABYTE
MAX_TEMPLATE_XML_BYTES = 4 * MEGABYTE


def settings_of(project: Project) -> ExportSettings:
    """Not to be saved: it may be no row at all, and lacks a cover whose file is missing."""
    settings = ExportSettings.objects.filter(project=project).first() or ExportSettings(project=project)
    settings.cover = settings.cover and own_image(project, url_of(settings.cover))
    return settings


def change_settings(
    *, project: Project, paper: str | None = None, author: str | None = None, language: str | None = None
) -> ExportSettings:
    if language and not LANGUAGE_TAG.fullmatch(language := language.strip()):
        raise Refusal(_("Give the language as a code, such as “en”, “fr-CA” or “zh-TW”."))
    author = author and clean_text(" ".join(author.split()), what=_("The author"), limit=200)
    changes = {"paper": paper, "author": author, "language": language}
    return _save(project, **{name: value for name, value in changes.items() if value is not None})


def set_cover(*, project: Project, image: Image | None) -> ExportSettings:
    return _save(project, cover=image)


def set_word_template(*, project: Project, upload: Upload | None) -> ExportSettings:
    """It is tried out first, so that a bad one is refused here and not at each export."""
    if not upload:
        return _save(project, word_template=b"", word_template_name="")
    # lxml is slow to load.
    from cocreate.documents.converters.archives import Damaged, Oversized, unzipped
    from cocreate.documents.exporting.writers.docx.writer import to_docx

    name = clean_line(upload.name[:200], what=_("The name"), limit=200)
    try:
        parts = unzipped(upload.data, MAX_TEMPLATE_BYTES)
        if len(parts["word/document.xml"]) + len(parts["word/styles.xml"]) > MAX_TEMPLATE_XML_BYTES:
            raise Oversized
        to_docx(tree_of(Manuscript(project, name)), ExportSettings(word_template=upload.data))
    except Oversized as error:
        message = _("“%(name)s” is too large for a template. Delete its text, and keep its styles.")
        raise upload.refusal(message) from error
    except (Damaged, LookupError, ValueError, pandoc.PandocError) as error:
        raise upload.refusal(_("“%(name)s” is not a Word document or template (.docx or .dotx).")) from error
    return _save(project, word_template=upload.data, word_template_name=name)


def _save(project: Project, **fields: object) -> ExportSettings:
    return ExportSettings.objects.update_or_create(project=project, defaults=fields)[0]
