"""What a writing node asks for."""

import re
from dataclasses import dataclass, replace
from typing import Self

NEGATED = re.compile(
    r"(\b(not|never|without|no)\b|n['’]t\b|不要|不能|不许|(?<![特分区级个告识类])别(?![的人]))[^,.;!?，。；！？\n]*",
    re.IGNORECASE,
)
LESS = re.compile(
    r"\b(shorte|it short|concise|condens|summar|cut\b|trim|halve|in half|delet|remov|tweet|(under|at most) \d)"
    # "Follow the brief" and "按大纲" name what to write from, not a length.
    r"|(?<!the )(?<!its )\b(brief|outline)|(?<![按照据])大纲"
    r"|[缩删减]|短一?[点些]|更短|简短|精简|简洁|摘要|总结|概括|去掉|只[留保]|字以内",
    re.IGNORECASE,
)
LANGUAGE = re.compile(
    r"translat|\b(in|to|into) (english|chinese|mandarin|japanese)|译|[英汉日法德][文语]|(?<!其)中文",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Order:
    """Stored with a draft, so a new field needs a default."""

    instruction: str
    # How many times the length of its source the new text may reach.
    growth: float = 1.0
    may_shrink: bool = False
    may_change_language: bool = False
    with_memories: bool = True
    with_history: bool = True
    # Whether the model is shown what the document builds on.
    with_sources: bool = False

    @property
    def answer_room(self) -> float:
        """The tokens to keep free for the new text, for each one of its source."""
        return 1.25 * self.growth

    def allowing(self, wish: str) -> Self:
        """With what the writer's own words ask for. A miss only means that they are asked before it is applied."""
        wish = NEGATED.sub("", wish)
        return replace(
            self,
            may_shrink=self.may_shrink or bool(LESS.search(wish)),
            may_change_language=self.may_change_language or bool(LANGUAGE.search(wish)),
        )
