"""The calls that a viewer's agent may make. Any other may change the project, a new tool's included."""

from agents.tools.readers import ManagePersona
from agents.tools.reading import ReadField, SearchFields
from agents.tools.remembering import ReadModeHistory
from agents.tools.skills import ManageSkill
from agents.tools.tool import Tool


def leaves_project_alone(tool: Tool) -> bool:
    match tool:
        case ReadField() | SearchFields() | ReadModeHistory():
            return True
        case ManagePersona(action="read" | "choose") | ManageSkill(action="list" | "save"):
            return True
    return False
