from collections import defaultdict
from typing import Any

from django.db import migrations

from cocreate.documents.citations.works import (
    Work,
    attached_file,
    identities_of,
    suggested_key,
    unused_key,
    web_page,
)


def add_references(apps: Any, schema_editor: Any) -> None:
    """The sources and shared attachments that projects already have can be cited too."""
    taken: defaultdict[object, set[str]] = defaultdict(set)

    def add(row: Any, work: Work, **link: Any) -> None:
        key = unused_key(suggested_key(work), taken[row.project_id])
        taken[row.project_id].add(key)
        apps.get_model("documents", "Reference").objects.create(
            project_id=row.project_id, key=key, work=work, identities=identities_of(work), **link
        )

    for source in apps.get_model("research", "Source").objects.filter(removed=False).defer("text"):
        details = {name: getattr(source, name) for name in ("title", "url", "author", "published")}
        add(source, web_page(**details, accessed=source.created_at.date().isoformat()), source=source)
    shared = apps.get_model("documents", "Attachment").objects.filter(project__isnull=False, image=None)
    for attachment in shared.defer("text"):
        add(attachment, attached_file(attachment.name), attachment=attachment)


class Migration(migrations.Migration):
    dependencies = [("documents", "0018_references")]

    operations = [migrations.RunPython(add_references, migrations.RunPython.noop)]
