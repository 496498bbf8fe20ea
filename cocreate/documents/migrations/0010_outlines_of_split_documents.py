from functools import lru_cache
from typing import Any

from django.db import migrations

from cocreate.documents.planning.outline_parser import same_part, sections_of


def link_to_outlines(apps: Any, schema_editor: Any) -> None:
    """Splitting made a document's first link, which is the one to its outline.

    It is given its part's name and not its own, so that a name that the writer chose stays theirs.
    """
    documents = apps.get_model("documents", "Document")
    parts_of = lru_cache(lambda pk: sections_of(documents.objects.get(pk=pk).text))
    for pk, name, brief in documents.objects.exclude(split_brief="").values_list("pk", "name", "split_brief"):
        if link := documents.builds_on.through.objects.filter(from_document=pk).order_by("pk").first():
            parts = parts_of(link.to_document_id)
            alike = [part for part in parts if part.brief == brief]
            if part := alike[0] if len(alike) == 1 else same_part(name, parts, by_number=True):
                documents.objects.filter(pk=pk).update(split_from=link.to_document_id, split_name=part.name)


class Migration(migrations.Migration):
    dependencies = [("documents", "0009_outlines_and_binned_phases")]

    operations = [migrations.RunPython(link_to_outlines, migrations.RunPython.noop)]
