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


def cut_citations(apps: StateApps, schema_editor: object) -> None:
    """Accepting a suggestion used to copy its reason to the version, also where that cites a global memory."""
    versions = apps.get_model("documents", "Version").objects.only("reason")
    private = apps.get_model("documents", "Suggestion").objects.exclude(private_to=None).exclude(reason="")
    for document, reason in private.filter(status="accepted").values_list("document", "reason"):
        # Only its opening, since a version's reason may be cut short.
        opening = " ".join(reason.split())[:20]
        for version in versions.filter(document=document, reason__contains=opening):
            before, found, _after = version.reason.partition(opening)
            if found:
                versions.filter(pk=version.pk).update(reason=f"{before}…")


class Migration(migrations.Migration):
    dependencies = [("memory", "0004_teams"), ("documents", "0005_teams")]
    operations = [
        migrations.RunPython(name_users, migrations.RunPython.noop),
        migrations.RunPython(cut_citations, migrations.RunPython.noop),
    ]
