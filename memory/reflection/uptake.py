"""The agent's words become a memory only when the writer takes them up."""

import re

from cocreate.llm.tokens import tail

REFUSED = re.compile(r"[^,.;，。；]*?(\b(not|never|no)\b|n['’]t\b|不|别)[^,.;，。；]*", re.IGNORECASE)
AGREES = re.compile(
    r"\b(go(ing)? with (that|it)|(let['’]s )?do (that|it)|your (idea|suggestion))\b|^(yes|agreed|deal)\b"
    r"|就按|就这么|就用[这它]|听你的|按你说的|^同意",
    re.IGNORECASE,
)
LABEL = r"(?-i:[A-E1-5])(?![A-Za-z\d])"
PLACES = ["first|一", "second|二", "third|三", "fourth|四", "fifth|五"]
CHOOSES = re.compile(
    rf"(?:\b(?:with|take|pick|choose|use|prefer|like|option|number) |[用选要]|方案)(?P<label>{LABEL})(?! ?[a-z]{{4,}}s\b|[个条段字])"
    rf"|^\W*(?P<bare>{LABEL})(?: please| it is|吧)?\W*$|\b(?:with|option) (?P<small>[b-e])\b"
    r"|\bthe (?P<place>first|second|third|fourth|fifth|last)(?: (?:one|option|idea|title)\b|\W*$)"
    r"|(?:第|方案)(?P<位>[一二三四五])(?:[个种条]|\W*$)",
    re.IGNORECASE,
)
OPTION = re.compile(r"^[\W_]*(?:option |方案)?([A-E1-5])[*_]*[).:：、）]", re.IGNORECASE)


def taken_up(words: str, reply: str) -> str:
    """What the words accept of the reply before them. Of several options, only the one that they name."""
    words = REFUSED.sub("", words)
    lines = [line for line in reply.splitlines() if line.strip()]
    options = {found[1].upper(): line for line in lines if (found := OPTION.match(line))}
    choice = CHOOSES.search(words)
    if len(options) < 2:
        return tail(" ".join(lines), 400) if choice or AGREES.search(words) else ""
    if not choice:
        return ""
    named, listed = next(filter(None, choice.groups())), list(options.values())
    by_place = (
        line for line, place in zip(listed, PLACES, strict=False) if named.lower() in place.split("|")
    )
    chosen = listed[-1] if named.lower() == "last" else options.get(named.upper()) or next(by_place, "")
    return chosen and tail(" ".join([*lines[: lines.index(listed[0])][-1:], chosen]), 400)
