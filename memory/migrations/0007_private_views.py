from django.db import migrations
from django.db.migrations.state import StateApps
from django.db.models import Exists, OuterRef, Q


def make_views_private(apps: StateApps, schema_editor: object) -> None:
    """They quote a reply in their owner's conversation."""
    views = apps.get_model("memory", "MemoryItem").objects.filter(is_view=True).exclude(owner=None)
    views.update(private=True)
    apps.get_model("memory", "MemoryChange").objects.filter(memory__in=views).update(private=True)


def mark_paused_turns(apps: StateApps, schema_editor: object) -> None:
    """Unless memory was paused, a run that ended well has a record of its memories, and any other a job."""
    runs = apps.get_model("conversations", "Run").objects
    recalled = apps.get_model("memory", "Recall").objects.filter(run__message=OuterRef("message"))
    queued = runs.filter(message=OuterRef("message")).exclude(job=None)
    paused = runs.filter(Q(status="success") | ~Exists(queued), ~Exists(recalled))
    apps.get_model("conversations", "Message").objects.filter(pk__in=paused.values("message")).update(
        off_record=True
    )


def look_for_dates(apps: StateApps, schema_editor: object) -> None:
    """Consolidation notes a memory's last day when it reads the memory."""
    apps.get_model("memory", "MemoryItem").objects.filter(content__regex=r"\d").update(consolidated=False)


class Migration(migrations.Migration):
    dependencies = [("memory", "0006_judged_by_meaning"), ("conversations", "0004_off_record")]

    operations = [
        migrations.RunPython(step, migrations.RunPython.noop)
        for step in (make_views_private, mark_paused_turns, look_for_dates)
    ]
