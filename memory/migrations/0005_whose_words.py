from django.db import migrations
from django.db.migrations.state import StateApps
from django.db.models import OuterRef, Subquery


def name_users(apps: StateApps, schema_editor: object) -> None:
    """Rows from before sharing have to say whose they are, or their private parts would go to any member."""
    memories = apps.get_model("memory", "MemoryItem").objects
    documents = apps.get_model("documents", "Document").objects
    apps.get_model("memory", "MemoryChange").objects.update(
        owner=Subquery(memories.filter(pk=OuterRef("memory")).values("owner"))
    )
    apps.get_model("documents", "Suggestion").objects.exclude(memory_id=None).update(
        private_to=Subquery(memories.filter(pk=OuterRef("memory_id"), project=None).values("owner"))
    )
    by_age = documents.filter(pk=OuterRef("document")).order_by("project__memberships__created_at")
    apps.get_model("documents", "Draft").objects.update(
        user=Subquery(by_age.values("project__memberships__user")[:1])
    )


class Migration(migrations.Migration):
    dependencies = [("memory", "0004_teams"), ("documents", "0005_teams")]
    operations = [migrations.RunPython(name_users, migrations.RunPython.noop)]
