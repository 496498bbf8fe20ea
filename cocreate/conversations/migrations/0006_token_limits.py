from django.db import migrations, models

import cocreate.token_limits


class Migration(migrations.Migration):
    dependencies = [
        ("conversations", "0005_pending_runs"),
    ]

    operations = [
        migrations.AddField(
            model_name="run",
            name="only_project_id",
            field=models.UUIDField(default=cocreate.token_limits.only_project, editable=False, null=True),
        ),
    ]
