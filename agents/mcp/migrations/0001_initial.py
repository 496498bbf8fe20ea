import uuid

import django.db.models.deletion
import encrypted_fields.fields
from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("modes", "0002_from_intent_to_review"),
    ]

    operations = [
        migrations.CreateModel(
            name="McpServer",
            fields=[
                (
                    "id",
                    models.UUIDField(default=uuid.uuid4, editable=False, primary_key=True, serialize=False),
                ),
                ("created_at", models.DateTimeField(auto_now_add=True, verbose_name="created")),
                ("name", models.CharField(max_length=50, unique=True, verbose_name="name")),
                ("url", models.CharField(max_length=500, verbose_name="address")),
                ("header", models.CharField(default="Authorization", max_length=100, verbose_name="header")),
                (
                    "secret",
                    encrypted_fields.fields.EncryptedTextField(blank=True, null=True, verbose_name="secret"),
                ),
                (
                    "modes",
                    models.ManyToManyField(
                        blank=True, related_name="+", to="modes.agentmode", verbose_name="modes"
                    ),
                ),
            ],
            options={
                "verbose_name": "MCP server",
                "verbose_name_plural": "MCP servers",
                "ordering": ["name"],
            },
        ),
        migrations.CreateModel(
            name="McpTool",
            fields=[
                (
                    "id",
                    models.UUIDField(default=uuid.uuid4, editable=False, primary_key=True, serialize=False),
                ),
                ("created_at", models.DateTimeField(auto_now_add=True, verbose_name="created")),
                ("name", models.CharField(max_length=200, verbose_name="name")),
                ("alias", models.CharField(max_length=50, unique=True)),
                ("description", models.TextField(blank=True, verbose_name="description")),
                ("parameters", models.JSONField()),
                ("digest", models.CharField(max_length=64)),
                (
                    "use",
                    models.CharField(
                        choices=[("confirm", "Ask each time"), ("safe", "Safe"), ("off", "Off")],
                        default="confirm",
                        max_length=10,
                    ),
                ),
                (
                    "server",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="tools", to="mcp.mcpserver"
                    ),
                ),
            ],
            options={
                "verbose_name": "tool",
                "ordering": ["alias"],
                "constraints": [models.UniqueConstraint(fields=("server", "name"), name="mcp_tool_name")],
            },
        ),
    ]
