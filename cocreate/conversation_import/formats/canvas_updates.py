"""ChatGPT changes a canvas by regular expressions, which in an uploaded file may be written to take for ever.

Python's `re` cannot be interrupted, and `regex`, which can, may use up the memory while it compiles. So a pattern
that is more than plain text is tried in a process of its own.
"""

import json
import re
import subprocess
import sys
import time

from cocreate.conversation_import.formats.values import text_of
from cocreate.documents.editing.saving import MAX_LENGTH

SECONDS_FOR_ONE = 3.0
# Past either, no more are tried in the same file.
SECONDS_FOR_ALL, MOST_TIMEOUTS = 300.0, 3
WHOLE_TEXT = re.compile(r"(\(\?s\))?\^?(\.|\[\\s\\S\])[*+]\$?")
PLAIN_TEXT = re.compile(r"(?>(?:[^\\.^$*+?{}\[\]|()]++|\\[^A-Za-z0-9])+)")
# A dot is first taken to stop at a line's end, as it does in a pattern for one line.
PROGRAM = """
import json, re, sys
text, pattern, replacement, everywhere, most = json.load(sys.stdin)
for flags in (0, re.MULTILINE, re.DOTALL):
    parts, end, size = [], 0, len(text)
    for found in re.finditer(pattern, text, flags):
        if size + len(replacement) + replacement.count("\\\\") * len(found[0]) > 20 * most:
            sys.exit(1)
        try:
            new = found.expand(replacement)
        except (re.error, IndexError):
            new = replacement
        parts += [text[end : found.start()], new]
        end, size = found.end(), size + len(new) - len(found[0])
        if not everywhere:
            break
    if parts and size <= most:
        json.dump("".join(parts) + text[end:], sys.stdout)
        break
"""


class Updater:
    """One for each file."""

    def __init__(self) -> None:
        self.spent, self.timeouts = 0.0, 0

    def apply(self, text: str, pattern: str, replacement: str, *, everywhere: bool) -> str | None:
        """None if the pattern is not found, is faulty, or takes too long."""
        if self.spent > SECONDS_FOR_ALL:
            return None
        began = time.monotonic()
        new = self._applied(text, pattern, replacement, everywhere)
        self.spent += time.monotonic() - began
        return new

    def _applied(self, text: str, pattern: str, replacement: str, everywhere: bool) -> str | None:
        if WHOLE_TEXT.fullmatch(pattern):
            # Backslashes in a whole text are those of its code or its maths.
            return replacement
        if PLAIN_TEXT.fullmatch(pattern) and "\\" not in replacement:
            old = re.sub(r"(?s)\\(.)", r"\1", pattern)
            count = text.count(old) if everywhere else int(old in text)
            fits = len(text) + count * (len(replacement) - len(old)) <= MAX_LENGTH
            return text.replace(old, replacement, count) if count and fits else None
        if not pattern or self.timeouts == MOST_TIMEOUTS:
            return None
        task = json.dumps([text, pattern, replacement, everywhere, MAX_LENGTH])
        try:
            command = [sys.executable, "-I", "-S", "-c", PROGRAM]
            done = subprocess.run(command, input=task.encode(), capture_output=True, timeout=SECONDS_FOR_ONE)
        except subprocess.TimeoutExpired:
            self.timeouts += 1
            return None
        return text_of(json.loads(done.stdout)) if done.stdout and not done.returncode else None
