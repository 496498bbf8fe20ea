from django.db.models import QuerySet
from django.utils.translation import gettext as _

from cocreate.accounts.models import User
from cocreate.conversations.actions import announce_conversation, conversations_of
from cocreate.conversations.models import Proposal
from cocreate.errors import Conflict


def proposals_of(user: User) -> QuerySet[Proposal]:
    return Proposal.objects.filter(run__conversation__in=conversations_of(user))


def settle_proposal(proposal: Proposal, status: Proposal.Status) -> None:
    if not Proposal.objects.filter(pk=proposal.pk, status=Proposal.Status.OPEN).update(status=status):
        raise Conflict(_("That proposal has already been confirmed or dismissed."))
    announce_conversation(proposal.run.conversation)
