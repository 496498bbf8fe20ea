"""Narrowing a list of memories, for the panel and the API alike."""

from uuid import UUID

from django.db.models import Q, QuerySet
from pydantic import BaseModel, Field

from cocreate.accounts.models import User
from memory.models import MemoryItem


class Search(BaseModel):
    status: MemoryItem.Status = MemoryItem.Status.ACTIVE
    q: str = Field(
        "", max_length=200, pattern=r"^[^\x00]*$", description="Words that the text or the quote holds."
    )
    source_mode: str = Field("", pattern=r"^[^\x00]*$", description="A mode's name.")
    phase_id: UUID | None = None
    document_id: UUID | None = None

    def among(self, memories: QuerySet[MemoryItem], user: User) -> QuerySet[MemoryItem]:
        wanted = {
            "status": self.status,
            "source_mode__name": self.source_mode,
            "source_phase": self.phase_id,
            "related_blocks": self.document_id,
        }
        words = [Q(content__icontains=word) | Q(quote__icontains=word, owner=user) for word in self.q.split()]
        return memories.filter(*words, **{name: value for name, value in wanted.items() if value})
