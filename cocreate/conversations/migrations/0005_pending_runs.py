from django.db import migrations, models

STATUSES = [
    ("pending", "Queued"),
    ("running", "Running"),
    ("success", "Success"),
    ("error", "Error"),
    ("interrupted", "Interrupted"),
]


class Migration(migrations.Migration):
    dependencies = [("conversations", "0004_off_record")]
    operations = [
        migrations.AlterField(
            "run",
            "conversation",
            models.ForeignKey("conversations.conversation", models.CASCADE, null=True, related_name="runs"),
        ),
        migrations.AlterField(
            "run",
            "message",
            models.ForeignKey("conversations.message", models.CASCADE, null=True, related_name="runs"),
        ),
        migrations.AlterField("run", "lease_until", models.DateTimeField(null=True)),
        migrations.AlterField("run", "number", models.PositiveIntegerField(default=0)),
        migrations.AlterField(
            "run",
            "status",
            models.CharField(choices=STATUSES, default="running", max_length=12, verbose_name="status"),
        ),
    ]
