from hashlib import sha256
from typing import Any

from django.db import migrations


def record_basis(apps: Any, schema_editor: Any) -> None:
    """What has text is taken to agree with its sources as they are now."""
    documents = apps.get_model("documents", "Document").objects
    for pk in list(documents.values_list("pk", flat=True)):
        if text := documents.get(pk=pk).text.strip():
            documents.filter(pk=pk).update(digest=sha256(text.encode()).hexdigest())
    for document in documents.exclude(digest="").only("brief"):
        digests = {str(pk): digest for pk, digest in document.builds_on.values_list("pk", "digest")}
        document.basis = {"brief": document.brief, "digests": digests}
        document.save(update_fields=["basis"])


class Migration(migrations.Migration):
    dependencies = [("documents", "0003_from_intent_to_review")]
    operations = [migrations.RunPython(record_basis, migrations.RunPython.noop)]
