import uuid

from django.db import migrations
from django.db.migrations.state import StateApps


def complete(apps: StateApps, schema_editor: object) -> None:
    """Each earlier change gets its memory's project, and a step of its own so that it is undone alone."""
    seen = set()
    for change in apps.get_model("memory", "MemoryChange").objects.select_related("memory").order_by("pk"):
        change.step, change.project_id = uuid.uuid4(), change.memory.project_id
        if change.memory_id not in seen:
            change.action = "added"
        elif change.status == "forgotten":
            change.action = "forgotten"
        seen.add(change.memory_id)
        change.save()


class Migration(migrations.Migration):
    dependencies = [("memory", "0002_accountable_memory")]
    operations = [migrations.RunPython(complete, migrations.RunPython.noop)]
