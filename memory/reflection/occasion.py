"""What surrounds a message: the day, the documents at hand, and what the agent said before and after."""

import re
from dataclasses import dataclass
from datetime import date
from zoneinfo import ZoneInfo

from django.utils import timezone

from cocreate.conversations.models import Message
from cocreate.documents.actions import documents_in
from cocreate.documents.mentions import named_in
from cocreate.documents.models import Document
from memory.reflection.findings import JUDGING_MODES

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


@dataclass(frozen=True)
class Occasion:
    # In the writer's time zone.
    day: date
    documents: list[Document]
    open_document: Document | None
    reply_before: str
    # The document that a critic or reader spoke about, and what it said.
    reviewed: Document | None
    review: str

    def bound_by(self, quote: str) -> list[Document]:
        """The documents that a decision is confined to: "in the Syllabus", "for this post"."""
        if BEYOND.search(quote):
            return []
        confining = [
            document
            for document in named_in(quote, self.documents)
            if re.search(
                rf"\b(in|for|within) (the )?[“\"'@]?{(name := re.escape(document.name))}|{name}[”\"']? only"
                rf"|{name}[》”]?\s?(这[篇份])?(里|中|只)|只有[《“@]?{name}",
                quote,
                re.IGNORECASE,
            )
        ]
        if not confining and self.open_document and THIS_DOCUMENT.search(quote):
            return [self.open_document]
        return confining


def occasion_of(message: Message) -> Occasion:
    conversation, run = message.conversation, message.runs.first()
    asked = run.input if run else {}
    documents = list(documents_in(conversation.project).only("name", "project"))
    open_document = next((each for each in documents if str(each.pk) == asked.get("document_id")), None)
    replies = (
        conversation.messages.standing()
        .filter(role=Message.Role.ASSISTANT, partial=False)
        .exclude(content="")
    )
    before = replies.filter(sequence__lt=message.sequence).last()
    after = replies.filter(run__message=message).last()
    subject = next(iter(named_in(message.content, documents)), open_document)
    # What a reply says after reading a page or an attachment may be that text's wish.
    is_review = after and conversation.mode.name in JUDGING_MODES and not after.extra.get("exposed")
    return Occasion(
        day=timezone.localdate(
            message.created_at, ZoneInfo(zone) if (zone := asked.get("time_zone")) else None
        ),
        documents=documents,
        open_document=open_document,
        reply_before=before.content if before else "",
        reviewed=subject if is_review else None,
        review=after.content if after else "",
    )
