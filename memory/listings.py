"""The statements in a Markdown or text file, as people write such lists."""

import re

ITEM = re.compile(r"(?:[-*+](?:\s+|$)|•\s*|\d+[.)、](?!\d)\s*)(?:\[[ xX]\]\s*)?")
HEADING = re.compile(r"#+(\s+|$)")
RULER = re.compile(r"([-*_=]\s*){3,}")
FRONT_MATTER = re.compile(r"\A\s*---\n(\w+:.*\n)+---\n")
# Without such a heading, its items would say nothing, or the opposite.
DIRECTIVE = re.compile(
    r"\b(never|always|avoid|not|don['’]t|banned|forbidden|use)\b|[不别禁]|避免", re.IGNORECASE
)
SENTENCE_END = tuple(".!?。！？")


def statements_in(text: str) -> list[str]:
    """One to an item or line. A title is left out, and a lead-in such as "Avoid:" goes before its items."""
    rows: list[tuple[str, int, str]] = []
    for line in FRONT_MATTER.sub("", text).expandtabs(4).split("\n"):
        words, indent = line.strip(), len(line) - len(line.lstrip())
        mark = HEADING.match(words) or ITEM.match(words)
        if RULER.fullmatch(words):
            if len(rows) == 1 and rows[0][0] == "line" and not rows[0][2].endswith(SENTENCE_END):
                rows[0] = ("heading", 0, rows[0][2])
        elif mark:
            rows.append(("heading" if words[0] == "#" else "item", indent, words[mark.end() :]))
        elif words and rows and rows[-1][0] == "item" and indent > rows[-1][1]:
            rows[-1] = ("item", rows[-1][1], f"{rows[-1][2]} {words}")
        elif words:
            rows.append(("line", indent, words))

    found = []
    # The lead-ins above this row, each with the indent that an item must pass to stand under it.
    leads: list[tuple[int, str]] = []
    for number, (kind, indent, words) in enumerate(rows):
        depth = {"heading": -2, "line": -1}.get(kind, indent)
        leads = [lead for lead in leads if lead[0] < depth]
        below = rows[number + 1] if number + 1 < len(rows) else ("", 0, "")
        introduces = (
            below[0] == "item" and (kind == "line" or below[1] > indent) and not words.endswith(SENTENCE_END)
        )
        if kind == "heading" or (
            introduces and (kind == "item" or number == 0 or words.endswith((":", "：")))
        ):
            is_title = (kind == "heading" or (number == 0 and kind == "line")) and not DIRECTIVE.search(words)
            leads += [] if is_title else [(depth, words.rstrip(":："))]
        elif words:
            found.append(": ".join([*(lead for _, lead in leads), words]))
    return found
