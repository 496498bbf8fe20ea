from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("documents", "0021_export_settings"),
    ]

    operations = [
        migrations.AddField(
            model_name="version",
            name="author_name",
            field=models.CharField(blank=True, editable=False, max_length=150),
        ),
    ]
