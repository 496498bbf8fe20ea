from typing import Any

from django.db import migrations


def record_basis(apps: Any, schema_editor: Any) -> None:
    """What has text is taken to agree with its sources as they are now."""
    for document in apps.get_model("documents", "Document").objects.iterator(chunk_size=20):
        if document.text.strip():
            revisions = {
                str(pk): revision for pk, revision in document.builds_on.values_list("pk", "revision")
            }
            document.basis = {"brief": document.brief, "revisions": revisions}
            document.save(update_fields=["basis"])


class Migration(migrations.Migration):
    dependencies = [("documents", "0003_from_intent_to_review")]
    operations = [migrations.RunPython(record_basis, migrations.RunPython.noop)]
