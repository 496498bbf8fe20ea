"""A server's stored tools. Only staff's Test changes the list, so a server cannot change what the model is told."""

from collections.abc import Mapping

from asgiref.sync import async_to_sync
from django.db import transaction

from agents.mcp.models import McpServer, McpTool, tools_of
from agents.mcp.tool_schemas import alias_for, description_of, fitting, portable
from cocreate.accounts.tokens import digest_of
from cocreate.db.rows import find
from cocreate.llm.errors import ModelError
from cocreate.llm.model_choice import model_named
from modes.models import AgentMode


def refresh_tools(server: McpServer) -> list[McpTool]:
    """Asks the server. Gives the tools that were marked as safe and have changed, and so no longer are."""
    from agents.mcp.client import list_tools

    listed = {
        each.name: each
        for each in async_to_sync(list_tools)(server)
        if 0 < len(each.name) <= 200 and each.name.isprintable()
    }
    fields = {
        name: {
            "description": description_of(each.description),
            "parameters": portable(each.input_schema),
            "digest": digest_of(each.model_dump_json(include={"name", "description", "input_schema"})),
        }
        for name, each in listed.items()
    }
    no_longer_safe = []
    with transaction.atomic():
        find(McpServer.objects.select_for_update(no_key=True), pk=server.pk)
        server.tools.exclude(name__in=listed).delete()
        known = {each.name: each for each in server.tools.all()}
        taken = set(McpTool.objects.values_list("alias", flat=True))
        for name, new in fields.items():
            if not (tool := known.get(name)):
                taken.add(alias := alias_for(server.name, name, taken=taken))
                server.tools.create(name=name, alias=alias, **new)
            elif tool.digest != new["digest"]:
                if tool.use == McpTool.Use.SAFE:
                    no_longer_safe.append(tool)
                    new["use"] = McpTool.Use.CONFIRM
                server.tools.filter(pk=tool.pk).update(**new)
    return no_longer_safe


def left_out_of(mode: AgentMode) -> list[McpTool]:
    """The mode's tools for which its model has no room."""
    if not (tools := list(tools_of(mode))):
        return []
    try:
        kept = fitting([each.schema for each in tools], model_named(mode.model).window)
    except ModelError:
        return []
    return [each for each in tools if each.schema not in kept]


def set_uses(server: McpServer, uses: Mapping[str, str]) -> None:
    """By the tools' digests, so that a mark holds only for the tool as it was shown."""
    for tool in server.tools.all():
        if (use := uses.get(tool.digest)) in McpTool.Use.values and use != tool.use:
            server.tools.filter(pk=tool.pk, digest=tool.digest).update(use=use)
