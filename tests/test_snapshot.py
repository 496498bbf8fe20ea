"""The snapshot that a prompt is made from: pure to use, cheap to load again, and never stale."""

import re
from datetime import date
from uuid import uuid4

import pytest
from django.db import connection, transaction
from django.test.utils import CaptureQueriesContext
from langchain_core.messages import HumanMessage

from agents.prompting.assembly import build_prompt
from agents.turns.snapshot import (
    WATCHED,
    CommentThread,
    IndexEntry,
    PhaseEntry,
    Snapshot,
    Texts,
    memories_for,
    snapshot_for,
)
from cocreate.accounts.models import CreatorProfile
from cocreate.conversations.actions import current_conversation
from cocreate.db import revisions
from cocreate.documents.models import Attachment, Comment, Document, Suggestion
from cocreate.documents.planning.briefs import plan_document
from cocreate.llm.chat_model import Capabilities, Model
from cocreate.llm.providers import OPENAI
from cocreate.projects.actions import create_project
from cocreate.projects.models import Membership, Persona, Phase, Project
from cocreate.projects.roles import role_in
from cocreate.story.models import Story
from cocreate.story.recall import notes_of
from memory.models import MemoryItem, ProjectMemory
from modes.actions import find_mode
from modes.models import AgentMode
from tests.bench.stock import add_memories, stock


def test_a_prompt_is_made_without_a_database():
    chapter, phase = (
        IndexEntry(uuid4(), "Harbour", 17, gist="The tide"),
        PhaseEntry(uuid4(), "Draft", "Be quick."),
    )
    snapshot = Snapshot("Novel", phases=[phase], documents=[chapter])
    comments = {chapter.id: [CommentThread("tide", True, [("bo", "Which?")])]}
    texts = Texts(date(2026, 5, 4), [(chapter, "The tide was out.")], comments)
    state = {
        "_messages": [HumanMessage("Is it slow?")],
        "artifact": {"id": str(chapter.id), "name": chapter.name},
        "memory_context": "- No puns.",
    }
    system, question = build_prompt(
        snapshot, texts, Model(OPENAI, "any", Capabilities(32_000, 4000)), state
    ).messages
    assert "- No puns." in system.text
    assert question.text.splitlines() == [
        "<context>",
        "Today: Monday, 2026-05-04",
        "Project: Novel",
        "Phases: Draft",
        "Current phase: Draft",
        "In this phase: Be quick.",
        "Documents:",
        '- "Harbour" (OPEN, 17 characters): The tide',
        '<comments on="Harbour">',
        '- On "tide": bo: Which?',
        "</comments>",
        'Words in "Harbour": 4',
        '<document name="Harbour">',
        "The tide was out.",
        "</document>",
        "</context>",
        "",
        "Is it slow?",
    ]


@pytest.fixture
def conversation(transactional_db, writer, owner):
    """In a project that has some of everything."""
    project = create_project(user=writer, name="Novel")
    stock(project, writer, memories=3, documents=3, turns=0, versions=1)
    first, second, _third = project.documents.all()
    plan_document(document=second, builds_on=[first])
    phase = project.phases.create(name="Draft")
    project.memories.update(source_phase=phase)
    project.creator_profile = CreatorProfile.objects.create(user=writer, name="Own", voice="Dry")
    project.save()
    project.creator_profile.samples.create(name="Letter", text="Dear all")
    project.personas.create(name="Skipper")
    project.memberships.create(user=owner, role="editor")
    first.comments.create(number=1, user=owner, text="Why?")
    first.suggestions.create(number=1, start=0, old="#", new="##")
    conversation = current_conversation(user=writer, project=project, mode=find_mode(writer, "assistant"))
    conversation.user = writer
    return conversation


def loaded(conversation):
    return snapshot_for(conversation), memories_for(conversation)


def test_a_second_turn_reads_only_the_revisions_and_typing_spares_the_memories(conversation):
    Story.objects.create(project=conversation.project)
    with CaptureQueriesContext(connection) as first:
        snapshot, memories = loaded(conversation)
        notes = notes_of(snapshot.story_id)
    read = {table for query in first for table in re.findall(r'(?:FROM|JOIN) "(\w+)"', query["sql"])}
    assert read == {watch.table._meta.db_table for watch in WATCHED}
    with CaptureQueriesContext(connection) as second:
        assert loaded(conversation) == (snapshot, memories)
    assert len(second) == 2
    Document.objects.update(text="Typed.")
    assert snapshot_for(conversation) != snapshot
    assert memories_for(conversation) is memories
    assert notes_of(snapshot.story_id) is notes


def test_every_change_is_seen_though_no_function_of_ours_makes_it(conversation, writer, owner):
    project = conversation.project
    first, second, _third = project.documents.all()
    changes = [
        lambda: Project.objects.update(name="Saga"),
        lambda: Phase.objects.update(name="Edit"),
        lambda: Phase.objects.update(guidance="Cut."),
        lambda: Persona.objects.update(needs="Charts"),
        lambda: Membership.objects.filter(user=owner).update(role="viewer"),
        lambda: Comment.objects.update(resolved=True),
        lambda: Suggestion.objects.update(status="rejected"),
        lambda: Document.objects.filter(pk=first.pk).update(name="Prologue"),
        lambda: Document.objects.filter(pk=first.pk).update(digest="other"),
        lambda: second.builds_on.clear(),
        lambda: Attachment.objects.create(project=project, name="Map"),
        lambda: Attachment.objects.create(conversation=conversation, name="Diary"),
        lambda: Attachment.objects.create(mode=conversation.mode, name="Guide"),
        lambda: CreatorProfile.objects.update(voice="Warm"),
        lambda: project.creator_profile.samples.all().delete(),
        lambda: AgentMode.objects.filter(name="assistant").update(name="helper"),
        lambda: MemoryItem.objects.update(content="No puns."),
        lambda: add_memories(None, writer, ["British spelling."]),
        lambda: MemoryItem.objects.filter(project=None).update(pinned=True),
        lambda: MemoryItem.related_blocks.through.objects.all().delete(),
        lambda: Document.objects.filter(pk=first.pk).delete(),
        lambda: ProjectMemory.objects.create(project=project, paused=True),
    ]
    for number, change in enumerate(changes):
        before = loaded(conversation)
        change()
        with transaction.atomic():
            fresh = loaded(conversation)
        assert before != loaded(conversation) == fresh, number


def test_a_member_who_reuses_a_deleted_conversations_id_gets_no_sample_of_anothers(conversation, owner):
    assert "Dear all" in snapshot_for(conversation).profile.samples
    place = {"pk": conversation.pk, "project": conversation.project, "mode": conversation.mode}
    conversation.delete()
    assert "Dear all" not in snapshot_for(owner.conversations.create(**place)).profile.samples


def test_nothing_is_cached_while_a_migration_has_dropped_the_triggers(conversation):
    loaded(conversation)
    revisions.drop_triggers()
    try:
        for name in ("Saga", "Epic"):
            Project.objects.update(name=name)
            assert snapshot_for(conversation).name == name
    finally:
        revisions.install_triggers()
    assert snapshot_for(conversation) is snapshot_for(conversation)


def test_a_prepared_query_answers_for_each_callers_own_arguments(writer, owner):
    own, others = (create_project(user=user, name="Novel") for user in (writer, owner))
    others.memberships.create(user=writer, role="viewer")
    asked = [(writer, own.pk), (writer, str(others.pk)), (owner, own.pk), (owner, others.pk)]
    assert [role_in(*each) for each in asked] == ["owner", "viewer", None, "owner"]
