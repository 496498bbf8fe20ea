"""The project's socket: its events and its user's runs go out; turns and stops come in."""

import asyncio
from collections.abc import AsyncGenerator
from contextlib import aclosing
from typing import Any
from uuid import UUID

from django.utils.translation import gettext as _

from agents import runner
from agents.turns.attempts import resend
from agents.turns.chat_input import ChatIn, ResendIn
from agents.turns.retry import reopen_turn
from agents.turns.start import start_turn
from cocreate.accounts.rate_limits import count_change
from cocreate.conversations.run_events import follow
from cocreate.conversations.runs import active_runs, find_run
from cocreate.db.threads import in_db
from cocreate.errors import Refusal
from cocreate.projects.sockets import MemberSocket
from cocreate.server.events import Event, project_group, subscribe, to_json, user_group
from cocreate.token_limits import only_project


class ProjectConsumer(MemberSocket):
    async def opened(self) -> None:
        self.followed: set[str] = set()
        self.starting = asyncio.Lock()
        groups = [project_group(self.project_id), user_group(self.user.pk)]
        if only_project():
            # The user's own events are about all their projects, and can quote a memory of any.
            own = await self.cleanup.enter_async_context(subscribe(groups.pop()))
        inbox = await self.cleanup.enter_async_context(subscribe(*groups, if_missed={"type": "resync"}))
        await self.accept()
        await self._rejoin()
        self.spawn(self._forward(inbox))
        if only_project():
            self.spawn(self._forward(own, only="started"))

    async def _rejoin(self) -> None:
        own = active_runs().filter(conversation__user=self.user, conversation__project=self.project_id)
        async with self.starting:
            for run in await in_db(lambda: list(own.only("id"))):
                self._follow(run.pk, follow(run.pk))

    async def receive(self, text_data: str | None = None, bytes_data: bytes | None = None) -> None:
        if await self.still_member():
            await super().receive(text_data, bytes_data)

    async def obey(self, message: dict[str, Any]) -> None:
        await in_db(count_change, self.user)
        async with self.starting:
            await self._start_or_stop(message)

    async def _start_or_stop(self, message: dict[str, Any]) -> None:
        match message.pop("type", None):
            case "chat":
                body = ChatIn.model_validate(message)
                run, is_new = await in_db(start_turn, user=self.user, project_id=self.project_id, body=body)
                self._follow(run.pk, runner.launch(run) if is_new else follow(run.pk))
            case "retry":
                run = await in_db(reopen_turn, user=self.user, run_id=message.get("run_id", ""))
                self._follow(run.pk, runner.launch(run))
            case "resend":
                again = ResendIn.model_validate(message)
                run = await in_db(
                    resend,
                    user=self.user,
                    message_id=message.get("message_id", ""),
                    text=again.message,
                    as_suggestions=again.as_suggestions,
                )
                self._follow(run.pk, runner.launch(run))
            case "cancel":
                await runner.stop(await in_db(find_run, self.user, message.get("run_id", "")))
            case _:
                raise Refusal(_("A message's type is chat, retry, resend or cancel."))

    async def _forward(self, inbox: asyncio.Queue[Event], *, only: str = "") -> None:
        while (event := await inbox.get()) and await self.still_member():
            if only not in ("", event["type"]):
                continue
            if event["type"] == "resync":
                await self._rejoin()
            if event["type"] != "started":
                await self.send(to_json(event))
            elif event["project_id"] == str(self.project_id):
                # The notice of a run that this socket is starting can overtake the start itself.
                async with self.starting:
                    if event["run_id"] not in self.followed:
                        self._follow(event["run_id"], follow(event["run_id"]))

    def _follow(self, run_id: UUID, events: AsyncGenerator[Event, None]) -> None:
        async def relay() -> None:
            async with aclosing(events):
                async for event in events:
                    await self.send(to_json(event))

        name = str(run_id)
        self.followed.add(name)
        if not any(task.get_name() == name for task in self.tasks):
            self.spawn(relay(), name=name)
