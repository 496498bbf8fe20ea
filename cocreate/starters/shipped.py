"""The templates that come with Cocreate, one file each in `presets`."""

import tomllib
from pathlib import Path
from typing import Any

from django.db import connection, transaction

from cocreate.starters.models import Template, TemplateDocument, TemplatePhase


@transaction.atomic
def install_templates(**signal: Any) -> None:
    """Create those that are missing. From then on they are the admin's to edit."""
    if Template._meta.db_table not in connection.introspection.table_names():
        return
    present = set(Template.objects.values_list("key", flat=True))
    for path in (Path(__file__).parent / "presets").glob("*.toml"):
        if path.stem not in present:
            _install(path.stem, **tomllib.loads(path.read_text("utf-8")))


def _install(key: str, *, phases: list[dict[str, Any]], **about: str) -> None:
    template = Template.objects.create(key=key, is_system=True, **about)
    TemplatePhase.objects.bulk_create(
        TemplatePhase(template=template, position=position, name=phase["name"], guidance=phase["guidance"])
        for position, phase in enumerate(phases, 1)
    )
    documents = [(phase["name"], document) for phase in phases for document in phase.get("documents", [])]
    TemplateDocument.objects.bulk_create(
        TemplateDocument(
            template=template,
            position=position,
            phase=phase,
            name=document["name"],
            brief=document["brief"],
            builds_on="\n".join(document.get("builds_on", [])),
        )
        for position, (phase, document) in enumerate(documents, 1)
    )
