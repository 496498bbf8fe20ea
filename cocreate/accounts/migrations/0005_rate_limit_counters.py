from typing import Any

from django.db import migrations


def delete_old_permissions(apps: Any, schema_editor: Any) -> None:
    """No page ever asked for them, and Django makes new ones under the new name."""
    permissions = apps.get_model("auth", "Permission").objects
    permissions.filter(content_type__app_label="accounts", codename__endswith="_tally").delete()


class Migration(migrations.Migration):
    dependencies = [("accounts", "0004_writing_samples")]

    operations = [
        migrations.RenameModel("Tally", "RateLimitCounter"),
        migrations.RunPython(delete_old_permissions, migrations.RunPython.noop),
    ]
