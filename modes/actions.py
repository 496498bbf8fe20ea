"""Finding and changing modes and custom actions."""

from itertools import chain, count
from typing import TYPE_CHECKING, Any

from django.conf import settings
from django.core.exceptions import NON_FIELD_ERRORS, ValidationError
from django.db import transaction
from django.db.models import Q, QuerySet
from django.utils.module_loading import import_string
from django.utils.text import slugify
from django.utils.translation import gettext as _

from cocreate.db.prepared import prepared
from cocreate.errors import Forbidden, NotFound, Refusal
from cocreate.server.events import announce, user_group
from cocreate.text.plain import clean_line, clean_text, join_sentences
from cocreate.token_limits import only_project, require_whole_account
from cocreate.web.template_tags import icon_names
from modes.models import AgentMode, QuickAction
from modes.presets import DEFAULT_MODE

if TYPE_CHECKING:
    from cocreate.accounts.models import User


def _usable(user: "User") -> QuerySet[AgentMode]:
    return AgentMode.objects.filter(Q(owner=None) | Q(owner=user), archived=False)


_modes = prepared(_usable)


def modes_of(user: "User") -> QuerySet[AgentMode]:
    """A token for one project is not shown the user's own."""
    return _usable(user).filter(owner=None) if only_project() else _usable(user)


def find_mode(user: "User", name: str | None) -> AgentMode:
    """By its name or the name shown for it, in any letter case. With no name, the assistant."""
    wanted = (name or DEFAULT_MODE).strip().casefold()
    modes = _modes(user)
    if only := only_project():
        # With its prompt and its reference files, a mode is the token's only once the user has brought it here.
        modes = [
            each for each in modes if not each.owner_id or each.conversations.filter(project=only).exists()
        ]
    matches = [mode for mode in modes if mode.name.casefold() == wanted]
    matches += [mode for mode in modes if wanted in (mode.display_name.casefold(), mode.label.casefold())]
    if not matches:
        raise NotFound(
            _("There is no mode “%(name)s”. The modes are: %(modes)s.")
            % {"name": name, "modes": ", ".join(mode.name for mode in modes_of(user))}
        )
    return matches[0]


def _free_name(user: "User", stem: str) -> str:
    taken = {name.lower() for name in modes_of(user).values_list("name", flat=True)}
    return next(
        name for name in chain([stem], (f"{stem[:44]}-{n}" for n in count(2))) if name.lower() not in taken
    )


def create_mode(*, user: "User", name: str | None = None, **fields: Any) -> AgentMode:
    if name is None:
        label = clean_line(fields.get("display_name", ""), what=_("The name"), limit=50)
        name = _free_name(user, slugify(label)[:44] or "mode")
    name = clean_text(name, what=_("The name"), limit=50)
    return update_mode(user=user, mode=AgentMode(owner=user, name=name, display_name=name), **fields)


def check_choice(field: str, value: Any) -> None:
    """For a new value only, since a mode must stay editable when its model is no longer set up."""
    if field == "model" and value:
        names = [str(model) for model in import_string(settings.AVAILABLE_MODELS)()]
        if value not in names:
            message = _("The model “%(name)s” is not set up. Choose one of these: %(choices)s.")
            raise Refusal(message % {"name": value, "choices": ", ".join(names) or "–"})
    elif field == "icon" and value not in icon_names() and not _is_symbol(value):
        message = _("There is no icon “%(name)s”. Use an emoji, or one of: %(names)s.")
        raise Refusal(message % {"name": value, "names": ", ".join(icon_names())})


def _is_symbol(text: str) -> bool:
    """An emoji can take several characters, none of them a letter."""
    return len(text) <= 1 or not (text.isascii() or any(map(str.isalpha, text)))


@transaction.atomic
def update_mode(*, user: "User", mode: AgentMode, **fields: Any) -> AgentMode:
    check_may_edit(user, mode)
    if fields.pop("name", mode.name) != mode.name:
        raise Refusal(_("A mode's name is fixed. Change its display_name instead."))
    for field, given in fields.items():
        value = clean_text(given, what=field, limit=50_000) if isinstance(given, str) else given
        if value != getattr(mode, field):
            check_choice(field, value)
        setattr(mode, field, value)
    mode.display_name = mode.display_name.strip()
    try:
        mode.full_clean(validate_constraints=False)
    except ValidationError as error:
        problems = [
            join_sentences("" if field == NON_FIELD_ERRORS else f"{field}:", *messages)
            for field, messages in error.message_dict.items()
        ]
        raise Refusal(join_sentences(*problems)) from error
    mode.save()
    announce(user_group(user.pk), {"type": "modes"})
    return mode


@transaction.atomic
def move_mode(*, user: "User", mode: AgentMode, index: int) -> AgentMode:
    """Only the user's own modes are renumbered, since the others are everyone's."""
    if mode.owner_id != user.pk:
        raise Forbidden(_("Only your own modes can be moved here."))
    others = list(modes_of(user).exclude(pk=mode.pk))
    ordered = [*others[:index], mode, *others[index:]]
    number = min(each.sort_order for each in ordered if each.owner_id is None) - len(ordered)
    for each in ordered:
        number = number + 1 if each.owner_id else each.sort_order
        if each.owner_id:
            update_mode(user=user, mode=each, sort_order=number)
    return mode


@transaction.atomic
def copy_mode(*, user: "User", mode: AgentMode) -> AgentMode:
    name = _free_name(user, mode.name)
    copy = update_mode(
        user=user,
        mode=AgentMode(owner=user, name=name, icon=mode.icon, model=mode.model),
        display_name=f"{mode.label[:44]} {name.rpartition('-')[2]}",
        description=mode.tooltip,
        system_prompt=mode.system_prompt,
    )
    for file in mode.reference_files.all():
        copy.reference_files.create(name=file.name, text=file.text)
    return copy


def archive_mode(*, user: "User", mode: AgentMode) -> None:
    """Deleting archives, so that the mode's conversations and memories stay."""
    if mode.is_system:
        raise Forbidden(_("A built-in mode cannot be deleted."))
    update_mode(user=user, mode=mode, archived=True)


@transaction.atomic
def restore_mode(*, user: "User", mode: AgentMode) -> AgentMode:
    """If another mode has taken its name meanwhile, it gets a number."""
    if mode.archived:
        mode.name = _free_name(user, mode.name)
    return update_mode(user=user, mode=mode, archived=False)


def check_may_edit(user: "User", mode: AgentMode) -> None:
    require_whole_account()
    if mode.owner_id != user.pk and not user.is_staff:
        raise Forbidden(_("Only staff can change this mode. You can make a copy of your own."))


def save_quick_action(action: QuickAction, **fields: Any) -> QuickAction:
    for field, value in fields.items():
        setattr(action, field, value)
    action.title = clean_line(action.title, what=_("The title"), limit=80)
    action.prompt = clean_text(action.prompt, what=_("The prompt"), limit=10_000).strip()
    if not action.prompt:
        raise Refusal(_("%(what)s is empty.") % {"what": _("The prompt")})
    action.save()
    announce(user_group(action.owner_id), {"type": "actions"})
    return action


def delete_quick_action(action: QuickAction) -> None:
    action.delete()
    announce(user_group(action.owner_id), {"type": "actions"})
