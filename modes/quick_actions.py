from typing import Any

from django.utils.translation import gettext as _

from cocreate.errors import Refusal
from cocreate.server.events import announce, user_group
from cocreate.text.plain import clean_line, clean_text
from modes.models import QuickAction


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
