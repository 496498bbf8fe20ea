from django import template

from agents.mcp.actions import left_out_of
from agents.mcp.models import tools_of

register = template.Library()
register.filter("mcp_tools", tools_of)
register.filter("mcp_tools_left_out", left_out_of)
