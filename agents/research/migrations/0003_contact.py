from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("research", "0002_from_intent_to_review")]

    operations = [
        migrations.AddField(
            model_name="searchsettings",
            name="contact",
            field=models.CharField(blank=True, max_length=200, verbose_name="contact"),
        ),
    ]
