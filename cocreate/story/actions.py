"""What a member can do with story notes."""

from collections.abc import Sequence

from django.db import transaction
from django.utils.translation import gettext as _

from cocreate.accounts.models import User
from cocreate.db.transactions import deleting, in_batches
from cocreate.documents.editing.saving import locked, save_typing
from cocreate.documents.editing.versions import Author
from cocreate.documents.feedback.suggestions import Edit, suggest
from cocreate.documents.models import Document, Suggestion
from cocreate.errors import Conflict, Refusal
from cocreate.llm.chat_model import Model
from cocreate.llm.model_choice import chosen_model
from cocreate.llm.usage import is_paid, require_cost_shown
from cocreate.projects.models import Project
from cocreate.story.continuity import place_of_fix
from cocreate.story.costs import backlog_of, tokens_to_read, whole_text
from cocreate.story.edit_tracking import UNPLACED, judge_again, lock, place_facts
from cocreate.story.jobs import STAGES, announce_story, end_task, queue_round
from cocreate.story.models import Contradiction, Fact, Reading, Story, Subject
from cocreate.story.subjects import MOST_NAMES, join_subjects, other_names
from cocreate.text.plain import clean_line, set_texts


def _locked_story(project: Project) -> Story:
    return lock(Story.objects.get_or_create(project=project, defaults={"automatic": False})[0])


def _required_model() -> Model:
    if not (model := chosen_model(small=True)):
        raise Refusal(_("No model is chosen yet. The studio's owner can choose one under Model."))
    return model


def _agree(story: Story, user: User, model: Model) -> None:
    """A free model's name is not kept: at another address, the same name may cost money."""
    story.user, story.agreed_model = user, str(model) if is_paid(model) else ""


def start(
    *,
    project: Project,
    user: User,
    task: Story.Task,
    automatic: bool | None = None,
    again: bool = False,
    shown_for: str = "",
) -> None:
    """Asking is agreeing to the cost. With `again`, all is read anew, and what the writer has touched stays."""
    require_cost_shown(model := _required_model(), shown_for)
    save_typing(project.pk)
    # Or the first round might find much more to read than this estimate, and stop.
    for known in Story.objects.filter(project=project):
        place_facts(known)
    to_read = tokens_to_read(whole_text(project.pk) if again else backlog_of(project.pk), model)
    with transaction.atomic():
        story = _locked_story(project)
        _agree(story, user, model)
        story.automatic = story.automatic if automatic is None else automatic
        if story.task and not again:
            # A reading that is under way goes on into the check.
            story.task = Story.Task.CHECK if task == Story.Task.CHECK else story.task
            story.save()
            announce_story(story)
            return
        if again:
            story.readings.update(passages=[], digest=UNPLACED)
        story.task, story.stage, story.done, story.total, story.error = task, Story.Stage.READING, 0, 0, ""
        queue_round(story, to_read=to_read)


@transaction.atomic
def stop(project: Project) -> None:
    """What is done is kept. A reading that was stopped does not start again by itself."""
    if (story := _locked_story(project)).task:
        story.automatic = story.automatic and story.stage not in STAGES[Story.Task.READ]
        end_task(story)


@transaction.atomic
def set_automatic(*, project: Project, user: User, automatic: bool) -> None:
    story = _locked_story(project)
    story.automatic = automatic
    if automatic:
        _agree(story, user, _required_model())
    if story.task == Story.Task.READ and not automatic:
        end_task(story)
    story.save()
    announce_story(story)


def delete_notes(project: Project) -> None:
    """With the writer's corrections. The story's own row stays, to say that nothing is to be read unasked."""
    with transaction.atomic():
        story = _locked_story(project)
        story.automatic, story.error, story.checked_at = False, "", None
        end_task(story)
    for rows in (story.readings, story.facts, story.subjects):
        in_batches(deleting(rows.all()))
    announce_story(story)


@transaction.atomic
def correct_synopsis(*, document: Document, text: str) -> Reading:
    """An empty text hands the synopsis back to the model."""
    story = _locked_story(document.project)
    reading, _is_new = Reading.objects.get_or_create(story=story, document=document)
    set_texts(reading, synopsis=text)
    reading.corrected = bool(reading.synopsis)
    reading.synopsis_is_due = not (reading.corrected or document.is_empty)
    reading.save()
    announce_story(story)
    return reading


def _lock_and_refresh(row: Fact | Subject | Contradiction) -> None:
    announce_story(lock(row.story))
    try:
        row.refresh_from_db()
    except row.DoesNotExist:
        raise Conflict(_("The passage has changed since.")) from None


@transaction.atomic
def change_fact(*, fact: Fact, text: str | None = None, pinned: bool | None = None) -> Fact:
    _lock_and_refresh(fact)
    before = fact.text
    set_texts(fact, text=text)
    if fact.text != before:
        fact.corrected, fact.compared = True, False
        judge_again([fact.pk])
    fact.pinned = fact.pinned if pinned is None else pinned
    fact.save()
    return fact


@transaction.atomic
def remove_fact(fact: Fact) -> None:
    """Only its place is kept, if it has one."""
    _lock_and_refresh(fact)
    if fact.removed:
        fact.delete()
        return
    fact.removed, fact.pinned, fact.text = True, False, ""
    fact.save()


@transaction.atomic
def change_subject(
    *, subject: Subject, names: Sequence[str] | None = None, kind: str | None = None
) -> Subject:
    """Giving it another subject's name joins the two. Taking a name away parts what was noted under that."""
    _lock_and_refresh(subject)
    subject.kind, subject.corrected, subject.matched = kind or subject.kind, True, True
    if names is not None:
        given = [clean_line(each, what=_("The name"), limit=100) for each in names if each.strip()]
        if not 0 < len(given) <= MOST_NAMES:
            raise Refusal(_("Give from 1 to %(most)d names.") % {"most": MOST_NAMES})
        wanted, had = {each.casefold() for each in given}, {each.casefold() for each in subject.names}
        dropped = [each for each in subject.names if each.casefold() not in wanted]
        # A first name that gives way to a new one is a renaming.
        if given[0].casefold() not in had and subject.name in dropped:
            dropped.remove(subject.name)
            subject.facts.filter(noted_as=subject.name).update(noted_as=given[0])
        subject.name, subject.aliases = given[0], other_names(given[0], given)
        for name in dropped:
            _split_off(subject, name)
        for other in subject.story.subjects.exclude(pk=subject.pk):
            if other.name.casefold() in wanted - had:
                join_subjects(subject, other)
    subject.save()
    return subject


def _split_off(subject: Subject, name: str) -> None:
    noted = [
        pk
        for pk, noted_as in subject.facts.values_list("pk", "noted_as")
        if noted_as.casefold() == name.casefold()
    ]
    if noted:
        other = subject.story.subjects.create(name=name, kind=subject.kind, matched=True, corrected=True)
        subject.facts.filter(pk__in=noted).update(subject=other)


@transaction.atomic
def dismiss(*, contradiction: Contradiction, dismissed: bool) -> Contradiction:
    _lock_and_refresh(contradiction)
    contradiction.status = Contradiction.Status.DISMISSED if dismissed else Contradiction.Status.OPEN
    contradiction.save()
    return contradiction


@transaction.atomic
def suggest_fix(*, contradiction: Contradiction, author: Author) -> Suggestion:
    _lock_and_refresh(contradiction)
    if not contradiction.old:
        raise Refusal(_("This finding has no fix to suggest."))
    fact = contradiction.fact_to_fix
    document = locked(fact.document)
    if not (span := place_of_fix(contradiction.old, fact, document.text)):
        raise Conflict(_("The passage has changed since."))
    edit = Edit(document.text[span[0] : span[1]], contradiction.new, contradiction.problem, span[0])
    (contradiction.suggestion,) = suggest(document=document, edits=[edit], author=author)
    contradiction.save()
    return contradiction.suggestion
