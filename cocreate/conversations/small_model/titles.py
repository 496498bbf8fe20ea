"""Asked in English, a small model gives a Chinese conversation an English title."""

from cocreate.llm.small_model.language import writes_chinese
from cocreate.text.prompts import prompt


def in_chinese(asked: str, answer: str) -> str:
    """The request for a title, if the writer speaks Chinese."""
    return prompt(__file__, "title.zh", asked=asked, answer=answer) if writes_chinese(asked) else ""
