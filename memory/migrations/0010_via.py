from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("memory", "0009_quotes_go_with_their_messages"),
    ]

    operations = [
        migrations.AddField(
            model_name="memorychange",
            name="via",
            field=models.CharField(blank=True, editable=False, max_length=100),
        ),
        migrations.AddField(
            model_name="memoryitem",
            name="via",
            field=models.CharField(blank=True, editable=False, max_length=100),
        ),
    ]
