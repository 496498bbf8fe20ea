from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("documents", "0016_groups_of_suggestions"),
        ("projects", "0004_invitations"),
    ]

    operations = [
        migrations.AddIndex(
            model_name="document",
            index=models.Index(fields=["id", "project"], name="project_of_document"),
        ),
    ]
