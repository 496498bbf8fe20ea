import uuid

import django.db.models.deletion
from django.apps.registry import Apps
from django.conf import settings
from django.db import migrations, models


def preset_sight(apps: Apps, schema_editor: object) -> None:
    """Only at the presets' own addresses: any other may be a server whose model takes no images."""
    addresses = ["https://api.openai.com/v1", "https://openrouter.ai/api/v1"]
    apps.get_model("llm", "ModelProfile").objects.filter(base_url__in=addresses).update(sees=True)


class Migration(migrations.Migration):
    dependencies = [
        ("llm", "0001_initial"),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.AddField(
            model_name="modelprofile",
            name="sees",
            field=models.BooleanField(default=False, verbose_name="takes images"),
        ),
        migrations.CreateModel(
            name="Usage",
            fields=[
                (
                    "id",
                    models.UUIDField(default=uuid.uuid4, editable=False, primary_key=True, serialize=False),
                ),
                ("created_at", models.DateTimeField(auto_now_add=True, verbose_name="created")),
                ("project_id", models.UUIDField(db_index=True, null=True, verbose_name="project")),
                ("run_id", models.UUIDField(db_index=True, null=True, verbose_name="run")),
                ("model", models.CharField(max_length=530, verbose_name="model")),
                ("input_tokens", models.PositiveIntegerField(verbose_name="input tokens")),
                ("output_tokens", models.PositiveIntegerField(verbose_name="output tokens")),
                ("estimated", models.BooleanField(default=False, verbose_name="estimated")),
                ("background", models.BooleanField(default=False, verbose_name="background work")),
                (
                    "user",
                    models.ForeignKey(
                        db_index=False,
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                        verbose_name="user",
                    ),
                ),
            ],
            options={
                "verbose_name": "token usage",
                "verbose_name_plural": "token usage",
                "indexes": [models.Index(fields=["user", "created_at"], name="usage_by_user_and_day")],
            },
        ),
        migrations.RunPython(preset_sight, migrations.RunPython.noop),
    ]
