from django.db import migrations, models

import memory.models


class Migration(migrations.Migration):
    dependencies = [
        ("conversations", "0005_pending_runs"),
        ("memory", "0008_habits"),
    ]

    operations = [
        migrations.AlterField(
            model_name="memorychange",
            name="message",
            field=models.ForeignKey(
                null=True, on_delete=memory.models.erase_quotes, related_name="+", to="conversations.message"
            ),
        ),
        migrations.AlterField(
            model_name="memoryitem",
            name="message",
            field=models.ForeignKey(
                blank=True,
                null=True,
                on_delete=memory.models.erase_quotes,
                related_name="+",
                to="conversations.message",
            ),
        ),
    ]
