"""The memories that ChatGPT and Claude give out, as lists that `list_parser` can read."""

import re
from typing import Any

from cocreate.llm.tokens import sentences_of

# "[2025-03-14] - …", "7. [2025-03-14]. …" and "[date unknown] - …". Other words in brackets are the memory's own.
DATED = re.compile(
    r"(?m)^[ \t]*+(?:[-*•] *+|\d{1,4}[.)] *+)?(?:\*\*)?"
    r"\[(?:(?P<date>(?:[A-Z][a-z]{2,8}\.? (?:\d\d?,? )?|\d\d?[ /.]\w{1,9}[ /.])?20\d\d[-/.\d年月日 T:Z]{0,20}+)"
    r"|(?i:(?:date )?(?:unknown|unavailable|not available|n/a)(?: date)?|no date(?: \w+)?|undated)|(?:日期)?(?:未知|不详))\]"
    r"(?:\*\*)? *+[-–—:：.]? *+(?=\S)"
)
BLOCK = re.compile(r"(?ms)^```\w*+ *+\n(.*?)(?:^```|\Z)")
CLAUDES_KEYS = {"conversations_memory", "project_memories", "memory_files"}
# Claude marks what it was told, and what it has guessed.
ORIGIN = re.compile(r"^\[(stated|inferred)\] ")
HEADING = re.compile(r"#{1,6} .*|(\*{1,2})[^*]++\1:?|-{3,}")
FRONT_MATTER = re.compile(r"(?s)\A\s*+---\n.*?\n---\n")


def without_dates(text: str) -> str:
    """Each dated line as an item of a list. Of an answer that has them in code blocks, only those."""
    spaced = text.replace("\u00a0", " ")
    if not DATED.search(spaced):
        return text
    blocks = [block for block in BLOCK.findall(spaced) if DATED.search(block)]
    return DATED.sub("- ", "\n".join(blocks) or spaced)


def claudes_memories(data: Any) -> list[str] | None:
    """None unless it is Claude's memories.json. That holds prose under headings, so each sentence is one."""
    accounts = [each for each in (data if isinstance(data, list) else [data]) if isinstance(each, dict)]
    if not any(CLAUDES_KEYS & each.keys() for each in accounts):
        return None
    texts = []
    for account in accounts:
        projects, files = account.get("project_memories"), account.get("memory_files")
        texts += [
            account.get("conversations_memory"),
            *(projects.values() if isinstance(projects, dict) else []),
        ]
        texts += (
            [each.get("content") for each in files if isinstance(each, dict)]
            if isinstance(files, list)
            else []
        )
    return [each for text in texts if isinstance(text, str) for each in _statements(text)]


def _statements(text: str) -> list[str]:
    statements = []
    for line in map(str.strip, FRONT_MATTER.sub("", text).splitlines()):
        if line.startswith(("- ", "* ")):
            statements.append(ORIGIN.sub("", line[2:].strip()))
        elif not HEADING.fullmatch(line):
            statements += sentences_of(line)
    return statements
