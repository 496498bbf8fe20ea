from django.db import migrations, models

from agents.protocol.models import cascade_to_runs


class Migration(migrations.Migration):
    """Apart from the last, since PostgreSQL alters no table whose rows the transaction has changed."""

    dependencies = [("protocol", "0003_a_studio_run_for_each")]
    operations = [
        *(migrations.RemoveField("threadrun", name) for name in ("status", "lease_until", "stop", "error")),
        migrations.RenameField("threadrun", "turn", "studio_run"),
        migrations.AlterField(
            "threadrun",
            "studio_run",
            models.OneToOneField("conversations.run", models.CASCADE, related_name="thread_run"),
        ),
        migrations.AlterField(
            "threadrun", "thread", models.ForeignKey("protocol.thread", cascade_to_runs, related_name="runs")
        ),
    ]
