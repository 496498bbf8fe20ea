from django.apps.registry import Apps
from django.db import migrations

RETIRED, NEW = "deepseek-v4-flash", "deepseek-flash"


def rename(apps: Apps, schema_editor: object) -> None:
    profiles = apps.get_model("llm", "ModelProfile").objects.filter(provider="deepseek")
    for name in ("name", "small_name"):
        profiles.filter(**{name: RETIRED}).update(**{name: NEW})
    for table in ("conversations.Conversation", "modes.AgentMode"):
        apps.get_model(table).objects.filter(model=f"deepseek:{RETIRED}").update(model=f"deepseek:{NEW}")


class Migration(migrations.Migration):
    dependencies = [
        ("llm", "0004_limits_are_looked_up"),
        ("conversations", "0003_from_intent_to_review"),
        ("modes", "0002_from_intent_to_review"),
    ]

    operations = [migrations.RunPython(rename, migrations.RunPython.noop)]
