import re
from functools import lru_cache
from typing import Any

from django.db import migrations

MARKS = re.compile(r"^[\s#>+-]*(\d+[.)] )?|[*_]{2}|\|")


def _name_of_part(outline: str, name: str, brief: str) -> str:
    """The document's name if the outline has that. Else the line before the brief, or the one with its number."""
    lines = [" ".join(MARKS.sub("", line).split()) for line in outline.split("\n")]
    pieces = [each.strip() for each in re.split("[:：]", name)]
    if name in outline or any(all(piece in line for piece in pieces) for line in lines):
        return name
    if outline.count(opening := brief.partition("\n")[0]) == 1:
        before = outline[: outline.index(opening)].rstrip(" \n|—–-*+")
        return " ".join(MARKS.sub("", before.rpartition("\n")[2]).split())
    return next((line for line in lines if re.match(rf"{re.escape(pieces[0])}\b", line)), "")


def link_to_outlines(apps: Any, schema_editor: Any) -> None:
    """Splitting made a document's first link, which is the one to its outline.

    It is given its part's name and not its own, so that a name that the writer chose stays theirs.
    """
    documents = apps.get_model("documents", "Document")
    text_of = lru_cache(lambda pk: documents.objects.get(pk=pk).text)
    for pk, name, brief in documents.objects.exclude(split_brief="").values_list("pk", "name", "split_brief"):
        link = documents.builds_on.through.objects.filter(from_document=pk).order_by("pk").first()
        if link and (part := _name_of_part(text_of(link.to_document_id), name, brief)):
            documents.objects.filter(pk=pk).update(split_from=link.to_document_id, split_name=part[:200])


class Migration(migrations.Migration):
    dependencies = [("documents", "0009_outlines_and_binned_phases")]

    operations = [migrations.RunPython(link_to_outlines, migrations.RunPython.noop)]
