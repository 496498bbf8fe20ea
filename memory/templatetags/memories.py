from django import template

from memory.edit_pairs import pairs_in
from memory.models import MemoryItem

register = template.Library()
register.filter("rival_for", MemoryItem.rival_for)
register.filter("pairs", pairs_in)
register.filter("question_for", MemoryItem.question_for)
register.filter("get", lambda mapping, key: mapping.get(key))
