from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("documents", "0015_live_editing")]

    operations = [
        migrations.AddField(
            model_name="suggestion", name="group", field=models.UUIDField(editable=False, null=True)
        )
    ]
