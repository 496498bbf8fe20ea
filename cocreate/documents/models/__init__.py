from cocreate.documents.models.citations import CitationStyle, Reference
from cocreate.documents.models.documents import (
    LANGUAGES,
    MAX_BRIEF,
    MAX_WORD_GOAL,
    Document,
    DocumentUpdate,
    Draft,
    Version,
    digest_of,
)
from cocreate.documents.models.feedback import Comment, Notification, Suggestion
from cocreate.documents.models.files import Attachment, ExportSettings, Image
from cocreate.documents.models.manuscript import Regrouping, Replacement, WordsWritten

__all__ = [
    "LANGUAGES",
    "MAX_BRIEF",
    "MAX_WORD_GOAL",
    "Attachment",
    "CitationStyle",
    "Comment",
    "Document",
    "DocumentUpdate",
    "Draft",
    "ExportSettings",
    "Image",
    "Notification",
    "Reference",
    "Regrouping",
    "Replacement",
    "Suggestion",
    "Version",
    "WordsWritten",
    "digest_of",
]
