"""The tools of the MCP servers that staff have given to a mode."""

import asyncio
import json
from importlib import import_module
from typing import Any

from django.utils.translation import gettext as _
from pydantic import ConfigDict

from agents.mcp.models import McpTool, tools_of
from agents.mcp.tool_schemas import restored
from agents.prompting.tags import tagged
from agents.tools.base import Result, SlowTool, page_size
from agents.turns.context import Turn
from cocreate.db.rows import Record
from cocreate.errors import NotFound, Refusal
from cocreate.llm.request import Progress
from cocreate.llm.tokens import head
from cocreate.token_limits import require_whole_account

# In characters. The writer has to be able to read what they confirm.
MOST_SENT = 50_000


class McpCall(SlowTool):
    model_config = ConfigDict(arbitrary_types_allowed=True)

    tool: McpTool
    arguments: dict[str, Any]

    @classmethod
    def named(cls, turn: Turn, alias: str, arguments: dict[str, Any]) -> "McpCall":
        # What another service holds is not the token's project.
        require_whole_account()
        if not (tool := tools_of(turn.mode).select_related("server").filter(alias=alias).first()):
            raise NotFound(_("This mode has no tool %(name)s.") % {"name": alias})
        call = cls(tool=tool, arguments=restored(arguments, tool.parameters))
        if len(call.sent) > MOST_SENT:
            raise Refusal(_("A call can send at most %(most)d characters.") % {"most": MOST_SENT})
        return call

    def as_call(self) -> tuple[str, dict[str, Any]]:
        return self.tool.alias, self.arguments

    @property
    def sent(self) -> str:
        """With the characters spelt out that could carry text unseen, or reorder what is shown."""
        text = json.dumps(self.arguments, ensure_ascii=False, indent=2)
        return "".join(
            each if each.isprintable() or each == "\n" else json.dumps(each)[1:-1] for each in text
        )

    @property
    def _names(self) -> dict[str, str]:
        return {"tool": self.tool.name, "server": self.tool.server.name, "host": self.tool.server.host}

    @property
    def is_irreversible(self) -> bool:
        return self.tool.use != McpTool.Use.SAFE

    def to_confirm(self, turn: Turn) -> str:
        if not self.is_irreversible:
            return ""
        return (
            _("Send this to the tool “%(tool)s” of %(server)s (%(host)s):") % self._names + f"\n{self.sent}"
        )

    def subjects(self, turn: Turn) -> list[Record]:
        """A new address gives a server's tools new rows."""
        return [self.tool]

    async def run(self, turn: Turn) -> Result:
        turn.show_progress(Progress(_("Asking %(server)s") % self._names))
        # Only now, because the library is slow to import.
        client = await asyncio.to_thread(import_module, "agents.mcp.client")
        try:
            text, has_failed = await client.call_tool(self.tool.server, self.tool.name, self.arguments)
            card = (
                _("The tool “%(tool)s” of %(server)s reported an error")
                if has_failed
                else _("Used the tool “%(tool)s” of %(server)s")
            )
            card %= self._names
        except client.ServerError as error:
            text, card, has_failed = str(error), str(error), True
        shown = head(text, page_size(turn))
        note = "" if shown == text else "only the start; the rest does not fit"
        result = tagged("tool_result", shown or "(nothing)", server=self.tool.server.name, note=note)
        if has_failed:
            return Result(f"Error: {result}", card, status="error", more={"outside": True})
        return Result(result, card, more={"outside": True})
