"""What a writing node asks for."""

from dataclasses import dataclass, field


@dataclass(frozen=True)
class WriteRequest:
    """Stored with a draft, so a new field needs a default."""

    instruction: str
    # How many times the length of its source the new text may reach.
    growth: float = 1.0
    # What is known to be asked for, so that it is no sign of a draft gone wrong.
    may_shrink: bool = False
    may_change_language: bool = False
    with_memories: bool = True
    with_history: bool = True
    # Whether the model is shown what the document builds on.
    with_sources: bool = False
    # A button's label is in the language of the interface, which says nothing of the text's.
    in_projects_language: bool = False
    # For “Update it”: what the model is shown of the changes, and the names of those that it cannot be shown.
    is_update: bool = False
    changes: str = ""
    unseen: list[str] = field(default_factory=list)

    @property
    def answer_room(self) -> float:
        """The tokens to keep free for the new text, for each one of its source."""
        return 1.25 * self.growth
