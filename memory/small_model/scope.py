"""Which documents a statement is confined to, by its wording. A small model cannot be asked."""

import re

from cocreate.documents.models import Document
from cocreate.documents.search import named_in
from memory.models import MemoryItem
from memory.reflection.turn import Turn

THIS_DOCUMENT = re.compile(
    r"\b(in|for) this (document|doc|piece|post|draft|chapter|article|letter|essay|page|lesson|one)\b"
    r"|(^|[，。 在就])(这[篇封]|这一?章|这[个份]文档|本[文章篇])[^，。]{0,6}?(里|中|要|用|别|写成)",
    re.IGNORECASE,
)
GENERAL = re.compile(
    r"\b(from now on|always|every\w*|all|not (just|only)|future)\b|以后|今后|所有|一律|不[只仅光]",
    re.IGNORECASE,
)
BEYOND = re.compile(r"\b(not (just|only)|future|and (all|every))\b|不[只仅光]|其他|以后的", re.IGNORECASE)
EVERYWHERE = re.compile(
    r"\b(everything|anything|whatever) (I|we) write\b|\ball (of )?(my|our) (writing|projects)\b"
    r"|\b(every|any|all) projects?\b|我写的(所有|一切|任何)|(所有|每个|任何)项目|我(的所有|所有的)(文章|作品|稿子)|不管写什么",
    re.IGNORECASE,
)


def bound_by(quote: str, turn: Turn) -> list[Document]:
    """As by "in the Syllabus" or "for this post"."""
    if BEYOND.search(quote):
        return []
    confining = [
        document
        for document in named_in(quote, turn.documents)
        if re.search(
            rf"\b(in|for|within) (the )?[“\"'@]?{(name := re.escape(document.name))}|{name}[”\"']? only"
            rf"|{name}[》”]?\s?(这[篇份])?(里|中|只)|只有[《“@]?{name}",
            quote,
            re.IGNORECASE,
        )
    ]
    if not confining and turn.open_document and THIS_DOCUMENT.search(quote):
        return [turn.open_document]
    return confining


def may_meet(memory: MemoryItem, scope: list[Document], quote: str, turn: Turn) -> bool:
    """A decision about one document leaves the general rule standing, and the other way round."""
    linked = set(memory.related_blocks.all())
    if scope:
        return bool(linked & set(scope)) and (memory.binds_only or not GENERAL.search(memory.content))
    at_hand = {*named_in(quote, turn.documents), turn.open_document}
    return not memory.binds_only or (bool(linked & at_hand) and not GENERAL.search(quote))
