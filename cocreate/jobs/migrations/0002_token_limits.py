from django.db import migrations, models

import cocreate.token_limits


class Migration(migrations.Migration):
    dependencies = [("jobs", "0001_initial")]

    operations = [
        migrations.AddField(
            model_name="job",
            name="only_project_id",
            field=models.UUIDField(default=cocreate.token_limits.only_project, editable=False, null=True),
        ),
    ]
