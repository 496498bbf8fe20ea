import django.db.models.deletion
from django.conf import settings
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("documents", "0014_answers_in_comments"),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.AddField(
            model_name="version",
            name="co_authors",
            field=models.ManyToManyField(editable=False, related_name="+", to=settings.AUTH_USER_MODEL),
        ),
        migrations.CreateModel(
            name="DocumentUpdate",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "document",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="updates",
                        to="documents.document",
                    ),
                ),
                (
                    "user",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                ("epoch", models.UUIDField()),
                ("revision", models.PositiveIntegerField()),
                ("pending", models.BooleanField(default=False)),
                ("created_at", models.DateTimeField(auto_now_add=True)),
                # Last, since SQLite reads through a long value to reach the columns after it.
                ("changes", models.JSONField(null=True)),
                ("data", models.BinaryField()),
            ],
            options={
                "ordering": ["revision"],
                "indexes": [
                    models.Index(
                        condition=models.Q(("pending", True)), fields=["document"], name="pending_updates"
                    )
                ],
                "constraints": [
                    models.UniqueConstraint(fields=("document", "revision"), name="update_revision")
                ],
            },
        ),
    ]
