from django.db import migrations, models
from django.db.migrations.state import StateApps


def move_state(apps: StateApps, schema_editor: object) -> None:
    """A run that had no turn gets a row of the studio's, which takes over its status and lease."""
    studio_runs, runs = (apps.get_model(name).objects for name in ("conversations.Run", "protocol.ThreadRun"))
    for run in runs.defer("kwargs", "metadata"):
        if not run.turn_id:
            run.turn = studio_runs.create(
                id=run.pk,
                status=run.status,
                lease_until=run.lease_until,
                stop_requested=bool(run.stop),
                error=run.error.get("message", ""),
            )
        runs.filter(pk=run.pk).update(
            turn=run.turn_id, rolls_back=run.stop == "rollback", error_type=run.error.get("error", "")
        )


class Migration(migrations.Migration):
    dependencies = [("protocol", "0002_digests_of_style_rules"), ("conversations", "0005_pending_runs")]
    operations = [
        migrations.AddField("threadrun", "rolls_back", models.BooleanField(default=False)),
        migrations.AddField("threadrun", "error_type", models.CharField(blank=True, max_length=100)),
        migrations.RunPython(move_state),
    ]
