from typing import Any

from django.db import migrations


def link_to_outlines(apps: Any, schema_editor: Any) -> None:
    """Splitting made a document's first link, which is the one to its outline."""
    documents = apps.get_model("documents", "Document")
    for pk, name in documents.objects.exclude(split_brief="").values_list("pk", "name"):
        if link := documents.builds_on.through.objects.filter(from_document=pk).order_by("pk").first():
            documents.objects.filter(pk=pk).update(split_from=link.to_document_id, split_name=name)


class Migration(migrations.Migration):
    dependencies = [("documents", "0009_outlines_and_binned_phases")]

    operations = [migrations.RunPython(link_to_outlines, migrations.RunPython.noop)]
