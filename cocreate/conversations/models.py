from typing import TYPE_CHECKING

from django.conf import settings
from django.db import models
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from cocreate.conversations.requests import TurnRequest, parse_request
from cocreate.db.rows import Record
from cocreate.jobs.models import Job
from cocreate.projects.models import Persona, Project
from cocreate.token_limits import only_project
from modes.models import AgentMode

# In `additional_kwargs`, it marks the message that stands for all before it.
SUMMARY_FLAG = "__oc_summarized_message"
# In a message's `extra`: the product that it was written in.
IMPORTED = "imported_from"


class Conversation(Record):
    project = models.ForeignKey(
        Project, models.CASCADE, related_name="conversations", verbose_name=_("project")
    )
    user = models.ForeignKey(
        settings.AUTH_USER_MODEL, models.CASCADE, related_name="conversations", verbose_name=_("user")
    )
    mode = models.ForeignKey(AgentMode, models.RESTRICT, related_name="conversations", verbose_name=_("mode"))
    current = models.BooleanField(_("current"), default=True)
    memory_paused = models.BooleanField(_("memory paused"), default=False)
    title = models.CharField(_("title"), max_length=200, blank=True)
    used_at = models.DateTimeField(_("last used"), default=timezone.now)
    # Where these are empty, the mode's or the studio's hold.
    model = models.CharField(_("model"), max_length=500, blank=True)
    temperature = models.FloatField(_("temperature"), null=True, blank=True)
    output_limit = models.PositiveIntegerField(_("output limit"), null=True, blank=True)
    persona = models.ForeignKey(
        Persona, models.SET_NULL, null=True, blank=True, related_name="+", verbose_name=_("persona")
    )

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["project", "user", "mode"],
                condition=models.Q(current=True),
                name="one_current_conversation",
            )
        ]
        verbose_name = _("conversation")
        verbose_name_plural = _("conversations")

    def __str__(self) -> str:
        return f"{self.project}: {self.mode}"


class Messages(models.QuerySet["Message"]):
    def standing(self) -> "Messages":
        """The conversation as it reads now: without summaries, and without turns that were replaced."""
        return self.filter(replaced_by=None).exclude(role=Message.Role.SUMMARY)

    def on_record(self) -> "Messages":
        """Without the turns that memory and other modes must never read."""
        return self.filter(off_record=False).exclude(run__message__off_record=True)


class Message(Record):
    class Role(models.TextChoices):
        USER = "user", _("Writer")
        ASSISTANT = "assistant", _("Agent")
        TOOL = "tool", _("Tool")
        SUMMARY = "summary", _("Summary")

    conversation = models.ForeignKey(Conversation, models.CASCADE, related_name="messages")
    # Of a reply or a tool result. A user's message is its runs' `message`.
    run = models.ForeignKey("Run", models.CASCADE, null=True, related_name="output")
    sequence = models.PositiveIntegerField()
    role = models.CharField(_("role"), max_length=10, choices=Role)
    content = models.TextField(_("content"), blank=True)
    tool_calls = models.JSONField(_("tool calls"), default=list)
    tool_call_id = models.CharField(max_length=200, blank=True)
    # What the studio shows: the line for a tool result, or the passage that a user had selected.
    card = models.JSONField(default=dict)
    # LangChain's `additional_kwargs`, such as a reply's reasoning or the attachments of a user's message.
    extra = models.JSONField(default=dict)
    partial = models.BooleanField(_("cut short"), default=False)
    awaits_reflection = models.BooleanField(default=False)
    # Of a user's message: memory was paused, or what it kept has been erased. Memory and other modes never read its turn.
    off_record = models.BooleanField(default=False)
    # Of a user's message: it repeats words that memory has read, and that must not outweigh what was changed since.
    repeated = models.BooleanField(default=False)
    # The user's message that was sent in place of this one's turn.
    replaced_by = models.ForeignKey("self", models.CASCADE, null=True, related_name="replaced")
    # Of a summary: the sequence number of the last message that it stands for.
    covers = models.PositiveIntegerField(default=0)

    objects = Messages.as_manager()

    class Meta:
        ordering = ["sequence"]
        constraints = [models.UniqueConstraint(fields=["conversation", "sequence"], name="message_sequence")]
        indexes = [
            models.Index(
                fields=["conversation"], condition=models.Q(awaits_reflection=True), name="unread_messages"
            ),
            models.Index(fields=["conversation", "covers"], name="summaries"),
        ]
        verbose_name = _("message")
        verbose_name_plural = _("messages")

    def __str__(self) -> str:
        return self.content[:80]


class Run(Record):
    """One execution of a graph. In a conversation it is a turn: one attempt at answering a user's message."""

    class Status(models.TextChoices):
        PENDING = "pending", _("Queued")
        RUNNING = "running", _("Running")
        SUCCESS = "success", _("Success")
        ERROR = "error", _("Error")
        INTERRUPTED = "interrupted", _("Interrupted")

    # Only a LangGraph client's run lacks these: while it is pending, or if its graph is not the agent.
    # All other code comes to a run through its conversation, so they are typed as a turn has them.
    if TYPE_CHECKING:
        conversation: Conversation
        message: Message
    else:
        conversation = models.ForeignKey(Conversation, models.CASCADE, null=True, related_name="runs")
        message = models.ForeignKey(Message, models.CASCADE, null=True, related_name="runs")
    number = models.PositiveIntegerField(default=0)
    request_id = models.CharField(max_length=100, blank=True)
    input = models.JSONField(default=dict)
    status = models.CharField(_("status"), max_length=12, choices=Status, default=Status.RUNNING)
    error = models.TextField(_("error"), blank=True)
    fault = models.CharField(max_length=20, blank=True)
    # Empty until it starts.
    lease_until = models.DateTimeField(null=True)
    stop_requested = models.BooleanField(default=False)
    # The output so far, as of the event numbered `seq`, for clients that rejoin.
    snapshot = models.JSONField(default=dict)
    seq = models.PositiveIntegerField(default=0)
    # Work that falls due when the run ends or its lease lapses.
    job = models.ForeignKey(Job, models.SET_NULL, null=True, related_name="+")
    # The limit of the token that started it, which goes with it to whichever process runs it.
    only_project_id = models.UUIDField(null=True, default=only_project, editable=False)

    class Meta:
        ordering = ["number"]
        constraints = [
            models.UniqueConstraint(
                fields=["conversation"], condition=models.Q(status="running"), name="one_active_run"
            ),
            models.UniqueConstraint(fields=["conversation", "number"], name="run_number"),
            models.UniqueConstraint(
                fields=["conversation", "request_id"],
                condition=~models.Q(request_id=""),
                name="one_run_per_request",
            ),
        ]
        verbose_name = _("run")
        verbose_name_plural = _("runs")

    def __str__(self) -> str:
        return str(self.pk)

    @property
    def request(self) -> TurnRequest:
        return parse_request(self.input)

    @property
    def is_active(self) -> bool:
        return self.status in (self.Status.PENDING, self.Status.RUNNING)

    @property
    def has_lapsed(self) -> bool:
        """Whether its server has stopped renewing its lease."""
        return bool(self.is_active and self.lease_until and self.lease_until <= timezone.now())


class Proposal(Record):
    """A tool call that waits for the writer's click, because text from outside may have prompted it."""

    class Status(models.TextChoices):
        OPEN = "open", _("Open")
        CONFIRMED = "confirmed", _("Confirmed")
        DISMISSED = "dismissed", _("Dismissed")

    run = models.ForeignKey(Run, models.CASCADE, related_name="proposals")
    tool = models.CharField(max_length=50)
    arguments = models.JSONField()
    # The ids of what the arguments named when it was made.
    subjects = models.JSONField(default=list)
    description = models.TextField(_("description"))
    status = models.CharField(_("status"), max_length=10, choices=Status, default=Status.OPEN)

    class Meta:
        ordering = ["created_at"]
        verbose_name = _("proposal")
        verbose_name_plural = _("proposals")

    def __str__(self) -> str:
        return self.description
