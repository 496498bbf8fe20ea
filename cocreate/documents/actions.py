"""Finding, creating and arranging documents."""

from collections.abc import Iterable, Sequence
from uuid import UUID

from django.db import transaction
from django.db.models import Exists, F, OuterRef, QuerySet
from django.utils.translation import gettext as _

from cocreate.accounts.models import User
from cocreate.db.rows import find, next_number, update_rows
from cocreate.documents.editing.saving import announce_document, clean, save_typing_in
from cocreate.documents.editing.versions import Author, record_version
from cocreate.documents.models import LANGUAGES, Document, DocumentUpdate
from cocreate.errors import Conflict
from cocreate.projects.actions import lock_project, projects_of
from cocreate.projects.models import Phase, Project
from cocreate.projects.roles import EDITOR, Role, require_role
from cocreate.text.plain import clean_line


def documents_in(project: Project) -> QuerySet[Document]:
    """In the order of the studio's list."""
    return project.documents.filter(binned=False).order_by(
        F("phase__position").asc(nulls_last=True), "position"
    )


def documents_of(user: User) -> QuerySet[Document]:
    return Document.objects.filter(project__in=projects_of(user))


def find_document(
    user: User, document_id: UUID, *, with_bin: bool = False, role: Role | None = None
) -> Document:
    """With all that has been typed in it."""
    pending = DocumentUpdate.objects.filter(document=OuterRef("pk"), pending=True)
    documents = documents_of(user).annotate(is_behind=Exists(pending))
    document = find(documents if with_bin else documents.filter(binned=False), pk=document_id)
    if document.is_behind:  # type: ignore[attr-defined]
        save_typing_in(document.pk)
        document.refresh_from_db()
    if role:
        require_role(user, document.project_id, role)
    return document


def language_id(name: str) -> str:
    """From an id or a label such as C#. Any other language is plain text."""
    wanted = name.strip().lower()
    return next((id for id, label in LANGUAGES.items() if wanted in (id, str(label).lower())), "other")


@transaction.atomic
def create_document(
    *,
    project: Project,
    author: Author,
    name: str | None = None,
    text: str = "",
    kind: str = Document.Kind.MARKDOWN,
    language: str = "",
    phase: Phase | None = None,
    word_goal: int = 0,
) -> Document:
    """By default in the current phase."""
    lock_project(project.pk)
    require_role(author.user, project.pk, EDITOR)
    document = Document(
        project=project,
        phase=phase or project.current_phase,
        kind=kind,
        language=language_id(language) if kind == Document.Kind.CODE else "",
        position=next_number(project.documents.all(), "position"),
        word_goal=word_goal,
        run_id=author.run_id,
    )
    document.name = free_name(project, _("Untitled")) if name is None else _checked_name(document, name)
    document.set_text(clean(text))
    document.save()
    if text:
        record_version(document, text=document.text, author=author, reason=_("Created"), autosave=False)
    return announce_document(document)


def add_documents(*, project: Project, documents: Sequence[Document]) -> None:
    """For a locked project. Each gets a free name and, by default, the current phase."""
    names = _names(documents_in(project))
    for position, document in enumerate(documents, next_number(project.documents.all(), "position")):
        document.project, document.position = project, position
        document.phase = document.phase or project.current_phase
        document.name = clean_line(unused_name(document.name, names), what=_("The name"), limit=200)
        names.add(document.name)
        announce_document(document)
    Document.objects.bulk_create(documents)


@transaction.atomic
def derive_document(
    *, source: Document, author: Author, label: str, text: str, language: str = "", word_goal: int = 0
) -> Document:
    """A new document straight after `source`, named after it."""
    document = create_document(
        project=source.project,
        author=author,
        name=free_name(source.project, f"{source.name[:140]} ({label[:40]})"),
        text=text,
        kind=source.kind,
        language=language or source.language,
        word_goal=word_goal,
    )
    others = documents_in(source.project).exclude(pk=document.pk).values_list("pk", flat=True)
    return update_document(
        document=set_phase(document=document, phase=source.phase), index=list(others).index(source.pk) + 1
    )


def set_phase(*, document: Document, phase: Phase | None) -> Document:
    document.phase = phase
    document.save(update_fields=["phase"])
    return announce_document(document)


@transaction.atomic
def update_document(
    *,
    document: Document,
    name: str | None = None,
    binned: bool | None = None,
    language: str | None = None,
    index: int | None = None,
    word_goal: int | None = None,
    status: Document.Status | None = None,
) -> Document:
    lock_project(document.project_id)
    if name is not None:
        document.name = _checked_name(document, name)
    if binned is False and document.binned:
        document.name = free_name(document.project, document.name)
    if binned is not None:
        document.binned = binned
    if language is not None and document.is_code:
        document.language = language_id(language)
    document.save(update_fields=["name", "binned", "language"])
    if word_goal is not None:
        document.word_goal = word_goal
        document.save(update_fields=["word_goal"])
    if status is not None:
        document.status = status
        document.save(update_fields=["status"])
    if index is not None:
        others = list(documents_in(document.project).exclude(pk=document.pk).values_list("pk", flat=True))
        document.position = min(index, len(others)) + 1
        _save_order(document.project, [*others[:index], document.pk, *others[index:]])
    return announce_document(document)


def put_in_order(project: Project, ids: Sequence[UUID], *, at: UUID) -> None:
    """For a locked project. These documents come together, in this order, where the one with the id `at` is."""
    others = set(ids) - {at}
    order = [pk for pk in documents_in(project).values_list("pk", flat=True) if pk not in others]
    order[order.index(at) : order.index(at) + 1] = ids
    _save_order(project, order)


def _save_order(project: Project, ids: Sequence[UUID]) -> None:
    """Only the rows that move, since SQLite writes each anew with its text."""
    now = dict(project.documents.values_list("pk", "position"))
    update_rows(Document, ["position"], {pk: [n] for n, pk in enumerate(ids, 1) if now[pk] != n})


def free_name(project: Project, name: str) -> str:
    return unused_name(name, _names(documents_in(project)))


def unused_name(name: str, names: Iterable[str]) -> str:
    taken = {each.casefold() for each in names}
    candidates = [name, *(f"{name[:190]} {number}" for number in range(2, len(taken) + 2))]
    return next(candidate for candidate in candidates if candidate.casefold() not in taken)


def _names(documents: QuerySet[Document]) -> set[str]:
    return {name.casefold() for name in documents.order_by().values_list("name", flat=True)}


def _checked_name(document: Document, name: str) -> str:
    name = clean_line(name, what=_("The name"), limit=200)
    if name.casefold() in _names(documents_in(document.project).exclude(pk=document.pk)):
        raise Conflict(_("This project already has a document named “%(name)s”.") % {"name": name})
    return name
