"""The one tool set that every mode has."""

from django.utils.translation import gettext as _
from langchain_core.messages import ToolCall
from pydantic import ValidationError

from agents.tools.base import Tool
from agents.tools.custom_actions import ManageSkill
from agents.tools.documents import EditField, GenerateFieldContent, ModifyField
from agents.tools.memory import ManageMemory, ReadModeHistory
from agents.tools.reading import ReadField, SearchFields
from agents.tools.replacing import ReplaceText
from agents.tools.review import ManagePersona, RunEvaluation
from agents.tools.structure import AdvanceToPhase, ManageStructure
from agents.tools.web import ReadUrl, RunResearch
from cocreate.errors import Refusal
from cocreate.text.plain import describe_errors

TOOLS: dict[str, type[Tool]] = {
    tool.id: tool
    for tool in (
        ReadField,
        SearchFields,
        GenerateFieldContent,
        ModifyField,
        EditField,
        ReplaceText,
        ManageStructure,
        AdvanceToPhase,
        RunResearch,
        ReadUrl,
        ManagePersona,
        RunEvaluation,
        ManageSkill,
        ManageMemory,
        ReadModeHistory,
    )
}
# Built once: describing the tools costs milliseconds that every turn would otherwise wait for.
SCHEMAS = [tool.describe() for tool in TOOLS.values()]


def parse_call(call: ToolCall, *, open_name: str | None) -> Tool:
    """A call that names no document means the open one."""
    if call["name"] not in TOOLS:
        raise Refusal(
            _("There is no tool %(name)s. The tools are: %(tools)s.")
            % {"name": call["name"], "tools": ", ".join(TOOLS)}
        )
    arguments = {name: value for name, value in call["args"].items() if value is not None}
    if open_name and TOOLS[call["name"]].on_a_document and not arguments.get("name"):
        arguments["name"] = open_name
    try:
        return TOOLS[call["name"]].model_validate(arguments)
    except ValidationError as error:
        problems = {"tool": call["name"], "problems": describe_errors(error.errors())}
        raise Refusal(_("Wrong arguments for %(tool)s: %(problems)s") % problems) from error


def leaves_project_alone(tool: Tool) -> bool:
    match tool:
        case ReadField() | SearchFields() | ReadModeHistory():
            return True
        case ManagePersona(action="read" | "choose") | ManageSkill(action="list" | "save"):
            return True
    return False
