import hashlib
import re

from django.db import migrations
from django.db.migrations.state import StateApps

# The addresses that are the studio's memories. At any other, the value is the client's own.
MEMORIES = re.compile(r"memories\.(agent|reflection|thread_title|summarizer|web_search|[0-9a-fA-F-]{32,36})")


def replace_words(apps: StateApps, schema_editor: object) -> None:
    items = apps.get_model("protocol", "StoreItem").objects
    for item in items.filter(key="reflection", value__has_key="styleRules"):
        if MEMORIES.fullmatch(item.namespace):
            digests = [hashlib.sha256(rule.encode()).hexdigest() for rule in item.value["styleRules"]]
            items.filter(pk=item.pk).update(value={"styleRules": digests})


class Migration(migrations.Migration):
    dependencies = [("protocol", "0001_initial")]
    operations = [migrations.RunPython(replace_words, migrations.RunPython.noop)]
