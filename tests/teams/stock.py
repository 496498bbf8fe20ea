"""A project with one of everything, and every address that leads to it."""

import re
from functools import cache
from pathlib import Path
from urllib.parse import urlencode

from django.apps import apps
from django.urls import URLResolver, get_resolver

from agents.research.models import Source
from cocreate.api import api as ninja
from cocreate.conversation_import.models import KeptUpload
from cocreate.conversations.models import Run
from cocreate.documents.models import Notification, Replacement, Version
from cocreate.story.models import Story
from memory.models import Consolidation, MemoryChange
from tests.scripted_model import answers, calls
from tests.teams.conftest import invite

PICTURE = (Path(__file__).parent.parent / "files/samples/buoy.png").read_bytes()


def stock(project, model, words="Private"):
    """The id for each parameter of a route. `words` are in every name and text."""
    api, path = project.api, project.path
    phase = api.ok("POST", f"{path}/phases", name=words, guidance=words)
    document = project.add_document(words, f"text {words}\n\n# {words}", brief=words, phase_id=phase["id"])
    mode = api.ok("POST", "/modes", name="mine", display_name=words, description=words, system_prompt=words)
    edit = {"find": "text ", "replace": words, "reason": words}
    model.will(calls("edit_field", name=words, edits=[edit]), words, " ")
    model.verdicts.replies.append(answers(verdict="cut"))
    model.titles.usual = words
    run = Run.objects.get(pk=project.chat(words)["run_id"])
    project.chat(document_id=document["id"], next="rewriteArtifact", mode="mine")
    version, page = Version.objects.get(document=document["id"]), project.page(document)
    api.ok("GET", f"/documents/{document['id']}/live")
    api.ok("PATCH", f"/versions/{version.pk}", name=words)
    verdict = {"key": "coach", "name": words, "score": 5, "summary": words, "error": "", "private_to": ""}
    report = version.reports.create(score=5, verdicts=[verdict])
    remark = {"text": words, "start": 0, "end": len(words)}
    source = {"number": 1, "title": words, "text": words, "url": "https://example.org/"}
    story = Story.objects.create(project_id=project.id, automatic=False)
    subject = story.subjects.create(name=words, kind="person")
    noted = {"document_id": document["id"], "start": 0, "anchor": "a1", "text": words, "quote": words}
    fact = story.facts.create(subject=subject, **noted)
    fix = {"status": "open", "problem": words, "old": words, "new": "x"}
    ids = {
        "anchor": fact.anchor,
        "contradiction_id": story.contradictions.create(first=fact, second=fact, **fix).pk,
        "note_id": fact.pk,
        "subject_id": subject.pk,
        "action_id": api.ok("POST", "/actions", title=words, prompt=words)["id"],
        "attachment_id": project.attach("notes.txt", words)["id"],
        "batch_id": api.ok("POST", f"{path}/batches", instruction=words)["id"],
        "comment_id": (comment_id := api.ok("POST", f"/documents/{document['id']}/comments", **remark)["id"]),
        "consolidation_id": Consolidation.objects.create(project_id=project.id).pk,
        "conversation_id": run.conversation_id,
        "document_id": document["id"],
        "draft_id": page["drafts"][0],
        "finding_id": report.findings.create(
            rank=1, severity=1, remarks=[{"judge": words, "problem": words}], quote=words
        ).pk,
        "image_id": api.post(f"{path}/images", files={"file": ("a.png", PICTURE)}).json()["id"],
        "invitation_id": invite(project, "viewer")["id"],
        "key": "coach",
        "link_id": api.ok("POST", f"/documents/{document['id']}/links", role="comment")["id"],
        "member_id": (member_id := api.items(f"{path}/members")[0]["id"]),
        "memory_id": (memory_id := project.remember(words)["id"]),
        "change_id": MemoryChange.objects.get(memory=memory_id).pk,
        "message_id": run.message_id,
        "mode_id": mode["id"],
        "notification_id": Notification.objects.create(member_id=member_id, comment_id=comment_id).pk,
        "persona_id": api.ok("POST", f"{path}/personas", name=words, needs=words)["id"],
        "phase_id": phase["id"],
        "profile_id": (profile_id := api.ok("POST", "/profiles", name=words, voice=words)["id"]),
        "sample_id": api.ok("POST", f"/profiles/{profile_id}/samples", document_id=document["id"])["id"],
        "project_id": project.id,
        "proposal_id": run.proposals.create(arguments={}, description=words).pk,
        "replacement_id": Replacement.objects.create(project_id=project.id).pk,
        "reference_id": api.ok("POST", f"{path}/references", title=words, author=words, URL=words)["id"],
        "run_id": run.pk,
        "source_id": Source.objects.create(project_id=project.id, **source).pk,
        "suggestion_id": page["suggestions"][0]["id"],
        "template_id": api.ok("POST", f"{path}/template", name=words)["id"],
        "token_id": api.items("/tokens")[0]["id"],
        "upload_id": KeptUpload.objects.create(member_id=member_id).pk,
        "verdict": "accept",
        "version_id": version.pk,
    }
    project.settle()
    return {name: str(value) for name, value in ids.items()}


def everything(*, but=()):
    """The rows of each table."""
    tables = [each for each in apps.get_models(include_auto_created=True) if each._meta.label not in but]
    return {each._meta.label: list(each._base_manager.order_by("pk").values()) for each in tables}


def pages(patterns=None):
    """The patterns outside the APIs and the admin."""
    for pattern in get_resolver().url_patterns if patterns is None else patterns:
        if not isinstance(pattern, URLResolver):
            yield str(pattern.pattern)
        elif not pattern.namespace:
            yield from pages(pattern.url_patterns)


def page_path(pattern, ids):
    return "/" + re.sub(r"<\w+:(\w+)>", lambda found: ids[found[1]], pattern)


@cache
def _schema_of(api):
    return api.get_openapi_schema()


def routes(ids, api=ninja):
    """For each of an API's: its name, and the arguments of a request that passes validation."""
    spec = _schema_of(api)
    for template, operations in spec["paths"].items():
        for method, operation in operations.items():
            route = template.removeprefix("/api/v1")
            needed = [
                each
                for each in operation["parameters"]
                if each["in"] == "query" and (each["required"] or each["name"] == "q")
            ]
            query = urlencode({each["name"]: _least(each["schema"], spec) for each in needed})
            request = {"method": method.upper(), "url": f"{route.format(**ids)}?{query}"}
            content = operation.get("requestBody", {}).get("content", {})
            if "application/json" in content:
                request["json"] = _least(content["application/json"]["schema"], spec)
            elif content:
                request["files"] = {"file": ("a.txt", b"x")}
            yield f"{method.upper()} {route}", request


def _least(schema, spec):
    if "$ref" in schema:
        return _least(spec["components"]["schemas"][schema["$ref"].rpartition("/")[2]], spec)
    if "anyOf" in schema:
        return _least(schema["anyOf"][0], spec)
    if schema["type"] == "object":
        return {name: _least(schema["properties"][name], spec) for name in schema.get("required", [])}
    if schema.get("format") == "base64":
        return "AAA="
    if schema.get("format") == "uuid":
        return "00000000-0000-0000-0000-000000000000"
    return schema.get("enum", [{"string": "x", "integer": 1, "boolean": True, "array": []}[schema["type"]]])[
        0
    ]
