import uuid

import django.db.models.deletion
from django.conf import settings
from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("documents", "0017_index_of_projects"),
        ("projects", "0004_invitations"),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.CreateModel(
            name="Story",
            fields=[
                (
                    "id",
                    models.UUIDField(default=uuid.uuid4, editable=False, primary_key=True, serialize=False),
                ),
                ("created_at", models.DateTimeField(auto_now_add=True, verbose_name="created")),
                ("automatic", models.BooleanField(default=True)),
                ("agreed_model", models.CharField(blank=True, max_length=300)),
                (
                    "task",
                    models.CharField(
                        blank=True, choices=[("read", "Read"), ("check", "Check")], max_length=10
                    ),
                ),
                ("ticket", models.PositiveIntegerField(default=0)),
                (
                    "stage",
                    models.CharField(
                        blank=True,
                        choices=[
                            ("reading", "Reading"),
                            ("names", "Matching names"),
                            ("synopses", "Writing synopses"),
                            ("comparing", "Comparing notes"),
                            ("confirming", "Confirming on the passages"),
                        ],
                        max_length=10,
                    ),
                ),
                ("done", models.PositiveIntegerField(default=0)),
                ("total", models.PositiveIntegerField(default=0)),
                ("error", models.TextField(blank=True)),
                ("halted_at", models.DateTimeField(null=True)),
                ("checked_at", models.DateTimeField(null=True)),
                (
                    "project",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="story",
                        to="projects.project",
                        verbose_name="project",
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
            ],
            options={
                "verbose_name": "story notes",
                "verbose_name_plural": "story notes",
            },
        ),
        migrations.CreateModel(
            name="Reading",
            fields=[
                (
                    "id",
                    models.UUIDField(default=uuid.uuid4, editable=False, primary_key=True, serialize=False),
                ),
                ("created_at", models.DateTimeField(auto_now_add=True, verbose_name="created")),
                ("digest", models.CharField(blank=True, max_length=64)),
                ("unread", models.PositiveIntegerField(default=0)),
                ("synopsis_is_due", models.BooleanField(default=True)),
                ("corrected", models.BooleanField(default=False)),
                ("synopsis", models.TextField(blank=True, max_length=2000, verbose_name="synopsis")),
                ("passages", models.JSONField(default=list)),
                (
                    "document",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="reading",
                        to="documents.document",
                    ),
                ),
                (
                    "story",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="readings", to="story.story"
                    ),
                ),
            ],
            options={
                "abstract": False,
            },
        ),
        migrations.CreateModel(
            name="Fact",
            fields=[
                (
                    "id",
                    models.UUIDField(default=uuid.uuid4, editable=False, primary_key=True, serialize=False),
                ),
                ("created_at", models.DateTimeField(auto_now_add=True, verbose_name="created")),
                ("noted_as", models.CharField(max_length=100)),
                ("passage", models.CharField(max_length=16)),
                ("start", models.PositiveIntegerField()),
                ("anchor", models.CharField(db_index=True, max_length=10)),
                ("text", models.CharField(max_length=500, verbose_name="note")),
                ("quote", models.CharField(max_length=500)),
                ("pinned", models.BooleanField(default=False)),
                ("corrected", models.BooleanField(default=False)),
                ("removed", models.BooleanField(default=False)),
                ("compared", models.BooleanField(default=False)),
                (
                    "document",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="+", to="documents.document"
                    ),
                ),
                (
                    "story",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="facts", to="story.story"
                    ),
                ),
            ],
            options={
                "verbose_name": "note",
                "verbose_name_plural": "notes",
            },
        ),
        migrations.CreateModel(
            name="Contradiction",
            fields=[
                (
                    "id",
                    models.UUIDField(default=uuid.uuid4, editable=False, primary_key=True, serialize=False),
                ),
                ("created_at", models.DateTimeField(auto_now_add=True, verbose_name="created")),
                (
                    "status",
                    models.CharField(
                        choices=[
                            ("suspected", "Suspected"),
                            ("cleared", "Cleared"),
                            ("open", "Open"),
                            ("dismissed", "Dismissed"),
                        ],
                        default="suspected",
                        max_length=10,
                    ),
                ),
                ("judged", models.BooleanField(default=False)),
                ("problem", models.CharField(blank=True, max_length=1000)),
                ("fixes_second", models.BooleanField(default=True)),
                ("old", models.CharField(blank=True, max_length=1000)),
                ("new", models.CharField(blank=True, max_length=1000)),
                (
                    "suggestion",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to="documents.suggestion",
                    ),
                ),
                (
                    "first",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="as_first", to="story.fact"
                    ),
                ),
                (
                    "second",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="as_second", to="story.fact"
                    ),
                ),
                (
                    "story",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="contradictions",
                        to="story.story",
                    ),
                ),
            ],
            options={
                "verbose_name": "contradiction",
                "verbose_name_plural": "contradictions",
            },
        ),
        migrations.CreateModel(
            name="Subject",
            fields=[
                (
                    "id",
                    models.UUIDField(default=uuid.uuid4, editable=False, primary_key=True, serialize=False),
                ),
                ("created_at", models.DateTimeField(auto_now_add=True, verbose_name="created")),
                ("name", models.CharField(max_length=100, verbose_name="name")),
                ("aliases", models.JSONField(default=list)),
                (
                    "kind",
                    models.CharField(
                        choices=[
                            ("person", "People"),
                            ("place", "Places"),
                            ("thing", "Things"),
                            ("event", "Events"),
                            ("term", "Terms"),
                            ("claim", "Claims"),
                        ],
                        max_length=10,
                    ),
                ),
                ("matched", models.BooleanField(default=False)),
                ("corrected", models.BooleanField(default=False)),
                (
                    "story",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="subjects", to="story.story"
                    ),
                ),
            ],
            options={
                "verbose_name": "subject",
                "verbose_name_plural": "subjects",
            },
        ),
        migrations.AddField(
            model_name="fact",
            name="subject",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE, related_name="facts", to="story.subject"
            ),
        ),
    ]
