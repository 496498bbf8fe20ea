"""The agent's words become a memory only when the writer takes them up."""

import re

from cocreate.llm.tokens import tail

ACCEPTS = re.compile(
    r"\b(go(ing)? with|(take|pick|choose|use|prefer|like|keep) (option|number|the (first|second|third|last)|(?-i:[A-E1-5])\b)"
    r"|option \w\b|let['’]s do (that|it)|do that|it is[.!]|your (idea|suggestion))|^(yes|agreed|deal)\b"
    r"|就用|就选|就按|就这么|选第|选[A-E]|用第|用[A-E]|方案[A-E一二三1-5]|听你的|按你说的|^同意",
    re.IGNORECASE,
)
OPTION = re.compile(r"^[\W_]*(?:option |方案)?([A-E1-5])[*_]*[).:：、）]", re.IGNORECASE)
PLACES = [r"first|第一|方案一", r"second|第二|方案二", r"third|第三|方案三", r"fourth|第四", r"fifth|第五"]


def taken_up(words: str, reply: str) -> str:
    """What the words accept of the reply before them: without the options that they did not choose."""
    if not ACCEPTS.search(words):
        return ""
    lines = [line for line in reply.splitlines() if line.strip()]
    options = [(line, found[1]) for line in lines if (found := OPTION.match(line))]
    chosen = [
        line
        for (line, label), place in zip(options, PLACES, strict=False)
        if re.search(rf"(?<![A-Za-z\d]){label}(?![A-Za-z\d])|(?i:{place}|(with|option) {label}\b)", words)
    ]
    if chosen:
        lines = [*lines[: lines.index(options[0][0])][-1:], *chosen]
    return tail(" ".join(lines), 400)
