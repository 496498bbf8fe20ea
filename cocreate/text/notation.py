"""Maths, citations and front matter in Markdown. static/js/editor/notation.js reads them by the same rules."""

import re
from typing import NamedTuple

from markdown_it import MarkdownIt
from markdown_it.rules_block import StateBlock
from markdown_it.rules_inline import StateInline

from cocreate.text.cjk import is_cjk

# The bounds keep a text of many opening marks from costing the square of its length.
INLINE_MATH = re.compile(r"\$(?!\s)((?:\\.|[^\\$`]){1,2000})(?<!\s)\$(?![0-9])", re.DOTALL)
DISPLAY_MATH = re.compile(
    r"\$\$((?:\\text\{(?:[^{}$`]{0,200}\$[^$`]{1,200}\$)+|\\.|[^\\$`]){1,10000})\$\$", re.DOTALL
)
PARENTHESISED_MATH = re.compile(r"\\\(((?:\\[^()]|[^\\`]){1,2000})\\\)")
BRACKETED_MATH = re.compile(r"\\\[((?:\\[^][]|[^\\`]){1,10000})\\\]")
MOST_MATH_LINES = 200
EQUATION = re.compile(r"[=^]|(?<!\\)\\[a-zA-Z]|_.$")
# As in $HOME/$USER, where it stops on a sign that ends no formula, and the second $ opens a name. But $k-$means.
VARIABLES = re.compile(r"""\$[\w{(][^\\$^]*(?:[/:_.,;=>"(@]|[\w}]{2}-)\$[a-zA-Z_{(]""", re.ASCII)
DRAWN_BLOCK = re.compile(
    r"^```mermaid$(?s:.*?)(?:^```$|\Z)|^(?:\$\$|\\\[)$(?s:.*?)(?:^(?:\$\$|\\\]|)$|\Z)", re.MULTILINE
)
OPENING = re.compile(r"\\.|[$[]")
FOOTNOTE = re.compile(r"\^\S+")
# Prose can stand between two rules too. So each line must have YAML's form, and the first a key in lower case.
FRONT_MATTER = re.compile(
    r"\A---\n(?:[a-z_][\w-]*|Title):(?: .*)?\n(?:(?:[\w-]+:(?: .*)?|[ #].*|- .*)\n)*?(?:---|\.\.\.)(?:\n|\Z)"
)

KEY = r"\w+(?:[:.#$%&+?<>~/-]\w+)*"
CITATION = re.compile(r"\[([^][\\`]{2,1000})\]")
CITED = re.compile(rf"([^@]*?)(?<![a-zA-Z0-9])(-?)@({KEY})([^@]*)")


class Cited(NamedTuple):
    """One work in a citation. `[see -@doe, p. 3]` has the prefix "see" and the suffix ", p. 3"."""

    key: str
    prefix: str = ""
    suffix: str = ""
    suppress_author: bool = False


def notation_plugin(markdown: MarkdownIt) -> None:
    """Adds the tokens `math_inline`, `math_inline_double`, `math_block`, and `citation` with `meta["works"]`."""
    markdown.inline.ruler.before("escape", "math_inline", _math_inline)
    markdown.inline.ruler.after("image", "citation", _citation)
    markdown.block.ruler.before(
        "table", "math_block", _math_block, {"alt": ["paragraph", "blockquote", "list"]}
    )


def cited_works(inside: str) -> list[Cited]:
    """What the text between two square brackets cites. It is no citation unless each of its parts has a key."""
    works = []
    for part in re.split("[;；]", inside):
        if part.count("@") != 1 or not (found := CITED.fullmatch(part)):
            return []
        prefix, minus, key, suffix = found.groups()
        works.append(Cited(key, prefix.strip(), suffix.rstrip(), bool(minus)))
    return works


def keys_in(text: str) -> list[str]:
    """Those that a text cites. Quick, since it does not parse, and so it finds one in code too."""
    return [
        work.key for found in CITATION.finditer(text) if "@" in found[1] for work in cited_works(found[1])
    ]


def without_front_matter(text: str) -> str:
    return text[found.end() :] if (found := FRONT_MATTER.match(text)) else text


def without_notation(text: str) -> str:
    """For counting words: a space for each formula, diagram, citation and footnote's mark."""
    text = DRAWN_BLOCK.sub(" ", text)
    pieces, done = [], 0
    for opening in OPENING.finditer(text):
        if (start := opening.start()) < done:
            continue
        end = text.find("\n", start, start + 2000) % (len(text) + 1)
        if opening[0] == "[":
            found = CITATION.match(text, start, end)
            found = found if found and (FOOTNOTE.fullmatch(found[1]) or cited_works(found[1])) else None
        else:
            found = _math_at(text, start, end)
        if found:
            pieces.append(text[done:start])
            done = found.end()
    return " ".join([*pieces, text[done:]])


def _citation(state: StateInline, silent: bool) -> bool:
    # Silently, a link is looking for the end of its text, and would take this for a link inside it.
    found = None if silent else CITATION.match(state.src, state.pos, state.posMax)
    if not found or not (works := cited_works(found[1])):
        return False
    token = state.push("citation", "", 0)
    token.content, token.meta, state.pos = found[0], {"works": works}, found.end()
    return True


def _math_inline(state: StateInline, silent: bool) -> bool:
    found = _math_at(state.src, state.pos, state.posMax)
    if not found or not found[1].strip():
        return False
    if not silent:
        opening = state.src[state.pos : found.start(1)]
        token = state.push("math_inline_double" if opening in ("$$", "\\[") else "math_inline", "math", 0)
        token.content, token.markup = found[1].strip(), opening
    state.pos = found.end()
    return True


def _math_at(text: str, start: int, end: int) -> re.Match[str] | None:
    opening = text[start : start + 2]
    if opening == "$$" and text[start - 1 : start] != "$":
        return DISPLAY_MATH.match(text, start, end)
    if opening == "\\(":
        return PARENTHESISED_MATH.match(text, start, end)
    if opening == "\\[":
        # Without the spaces it is Markdown's way to write a square bracket, as in \[sic\].
        found = BRACKETED_MATH.match(text, start, end)
        return found if found and _is_padded(found[1]) else None
    if opening[0] != "$" or (start and text[start - 1] in "0123456789$"):
        return None
    found = INLINE_MATH.match(text, start, end)
    return None if found and (_is_prose(found[1]) or VARIABLES.match(text, start, end)) else found


def _is_prose(text: str) -> bool:
    """Chinese has no spaces to show that two dollar signs are apart, so its characters stand for them."""
    return (is_cjk(text[0]) or is_cjk(text[-1]) or "。" in text) and not EQUATION.search(text)


def _is_padded(formula: str) -> bool:
    return formula[0].isspace() and formula[-1].isspace()


def _math_block(state: StateBlock, start: int, end: int, silent: bool) -> bool:
    """A formula on lines of its own, which may then begin as a list's item or a heading's underline would."""
    at = state.bMarks[start] + state.tShift[start]
    opening = state.src[at : at + 2]
    if opening not in ("$$", "\\[") or state.is_code_block(start):
        return False
    pattern, closing = (DISPLAY_MATH, "$$") if opening == "$$" else (BRACKETED_MATH, "\\]")
    lines: list[str] = []
    for line in range(start, min(end, start + MOST_MATH_LINES)):
        if state.isEmpty(line):
            return False
        lines.append(state.src[state.bMarks[line] + state.tShift[line] : state.eMarks[line]].rstrip())
        if closing in lines[-1][2 * (line == start) :]:
            break
    found = pattern.fullmatch("\n".join(lines))
    if not found or not found[1].strip():
        return False
    if opening != "$$" and not (_is_padded(found[1]) or EQUATION.search(found[1])):
        return False
    if not silent:
        state.line = start + len(lines)
        token = state.push("math_block", "math", 0)
        token.content, token.markup, token.map = found[1].strip(), opening, [start, state.line]
    return True
