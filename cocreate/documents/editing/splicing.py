"""Fitting a model's text into its place in a document."""

import re

FENCED = re.compile(r"\A\s*(`{3,})([\w+#-]*)[ \t]*\n(.*)\n\1\s*\Z", re.DOTALL)
TAGGED = re.compile(r"\A\s*<(document|passage)\b[^\n>]*>\n?(.*?)\n?</\1>\s*\Z", re.DOTALL)
OPENED = re.compile(r"\A\s*(<(document|passage)\b[^\n>]*>\n?|`{3,}(?P<label>[\w+#-]*)[ \t]*\n)")
BLOCK = re.compile(r"#+ |[-*>] |\d+\. |```|\|")
LATIN_JOINT = re.compile(r"[!-~”’][0-9A-Za-z“]")


def unwrapped(text: str, source: str, *, is_code: bool) -> str:
    """Without a fence or tag that the model put around the whole. The source's own ones stay."""
    if (tagged := TAGGED.match(text)) and not TAGGED.match(source):
        text = tagged[2]
    elif "passage>" not in source:
        # A small model often writes only the closing tag.
        text = re.sub(r"\n?</passage>\s*\Z", "", text)
    if (fenced := FENCED.match(text)) and not FENCED.match(source):
        label, inside = fenced[2].lower(), fenced[3]
        if is_code or label in ("markdown", "md") or (not label and "```" not in inside):
            return inside
    return text


def unopened(text: str, source: str, *, is_code: bool) -> str:
    """The same for a text that broke off before its wrapping was closed."""
    opened = OPENED.match(text)
    if opened and not OPENED.match(source) and (is_code or opened["label"] in (None, "markdown", "md")):
        return text[opened.end() :]
    return text


def spaced_like(source: str, text: str) -> str:
    """With the white space that its source had at either end, which joins it to its neighbours."""
    return source[: len(source) - len(source.lstrip())] + text.strip() + source[len(source.rstrip()) :]


def joined_at(before: str, text: str, after: str, *, is_code: bool) -> str:
    """New text for the cursor, with the spaces and blank lines that a model leaves out at its ends."""
    line = before.rpartition("\n")[2]
    if is_code:
        return text if line.strip() else text.removeprefix(line)
    text = text.strip()
    breaks_before = len(before) - len(before.rstrip("\n"))
    breaks_after = len(after) - len(after.lstrip("\n"))
    on_blank_line = not line and (breaks_after or not after)
    if before.strip() and (on_blank_line or BLOCK.match(text)):
        in_list = breaks_before == 1 and BLOCK.match(text) and BLOCK.match(before[:-1].rpartition("\n")[2])
        text = "\n" * (0 if in_list else 2 - breaks_before) + text
    elif LATIN_JOINT.fullmatch(before[-1:] + text[:1]):
        text = " " + text
    if after.strip() and (on_blank_line or (not line and BLOCK.match(after))):
        return text + "\n" * (2 - breaks_after)
    return text + " " if LATIN_JOINT.fullmatch(text[-1:] + after[:1]) else text


def fitted(text: str, *, source: str, before: str, after: str, is_code: bool) -> str:
    if source.strip():
        return spaced_like(source, text)
    return joined_at(before, text, after, is_code=is_code) if (before + after).strip() else text


def continued(begun: str, more: str) -> str:
    """Models often repeat the last words before they go on, or begin again."""
    if len(more) > 7 and begun.startswith(more):
        return begun
    repeated = next(
        (size for size in range(min(len(begun), len(more)), 7, -1) if begun.endswith(more[:size])), 0
    )
    return begun + (more[repeated:].lstrip(" ") if begun.endswith(" ") else more[repeated:])
