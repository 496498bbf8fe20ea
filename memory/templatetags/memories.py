from django import template

from memory.models import MemoryItem
from memory.proposals.edit_pairs import pairs_in

register = template.Library()
register.filter("rival_for", MemoryItem.rival_for)
register.filter("pairs", pairs_in)
register.filter("question_for", MemoryItem.question_for)
register.filter("get", lambda mapping, key: mapping.get(key))
