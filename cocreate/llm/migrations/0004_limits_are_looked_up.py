import django.core.validators
from django.apps.registry import Apps
from django.db import migrations, models

# What the model page filled in by itself, by provider.
PRESETS = {
    "openai": (272_000, 32_768, True),
    "azure": (272_000, 32_768, True),
    "anthropic": (1_000_000, 32_768, True),
    "gemini": (1_048_576, 32_768, True),
    "fireworks": (1_048_576, 32_768, True),
    "groq": (131_072, 16_384, False),
    "deepseek": (1_000_000, 32_768, False),
    "qwen": (1_000_000, 32_768, False),
    "openrouter": (272_000, 32_768, True),
    "ollama": (8192, 4096, False),
    "compatible": (8192, 4096, False),
    "builtin": (8192, 4096, False),
}


def keep_only_what_users_set(apps: Apps, schema_editor: object) -> None:
    profiles = apps.get_model("llm", "ModelProfile").objects
    for provider, values in PRESETS.items():
        for name, value in zip(("window", "output_limit", "sees"), values, strict=True):
            profiles.filter(provider=provider, **{name: value}).update(**{name: None})


class Migration(migrations.Migration):
    dependencies = [
        ("llm", "0003_needs_guidance"),
    ]

    operations = [
        migrations.AlterField(
            model_name="modelprofile",
            name="window",
            field=models.PositiveIntegerField(
                blank=True,
                null=True,
                validators=[django.core.validators.MinValueValidator(4096)],
                verbose_name="context window",
            ),
        ),
        migrations.AlterField(
            model_name="modelprofile",
            name="output_limit",
            field=models.PositiveIntegerField(
                blank=True,
                null=True,
                validators=[django.core.validators.MinValueValidator(256)],
                verbose_name="output limit",
            ),
        ),
        migrations.AlterField(
            model_name="modelprofile",
            name="sees",
            field=models.BooleanField(blank=True, null=True, verbose_name="takes images"),
        ),
        migrations.AddField(
            model_name="usage",
            name="cost",
            field=models.DecimalField(
                decimal_places=8, max_digits=14, null=True, verbose_name="cost in US dollars"
            ),
        ),
        migrations.RunPython(keep_only_what_users_set),
    ]
