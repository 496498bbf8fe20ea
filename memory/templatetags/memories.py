from django import template

from memory.models import MemoryItem

register = template.Library()
register.filter("rival_for", MemoryItem.rival_for)
