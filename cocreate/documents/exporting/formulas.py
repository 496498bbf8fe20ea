"""A formula in the LaTeX that pandoc knows, which is less than the page's KaTeX does."""

import re

TOKEN = re.compile(r"\\(?:begin|end)\{\w+\*?\}|\\tag\*|\\[a-zA-Z]+|\\.|\s+|.", re.DOTALL)
SYNONYMS = {
    **{f"\\{letter}": rf"{{\mathbb{{{letter}}}}}" for letter in "NRZ"},
    **{f"\\{name}": rf"\operatorname*{{{name}}}" for name in ("argmax", "argmin", "plim")},
    **dict.fromkeys((r"\tiny", r"\small", r"\normalsize", r"\large", r"\Large", r"\LARGE", r"\huge"), " "),
    **dict.fromkeys((r"\textnormal", r"\textup", r"\hbox"), r"\text"),
    **dict.fromkeys((r"\notag", r"\mathstrut", r"\smash", r"\mathclap", r"\mathllap", r"\mathrlap"), " "),
    r"\Bbb": r"\mathbb",
    r"\bold": r"\mathbf",
    r"\cfrac": r"\dfrac",
    r"\tbinom": r"\binom",
    r"\emph": r"\textit",
    r"\hphantom": r"\phantom",
    r"\textcolor": r"\color",
    r"\newline": r"\\",
    r"\thinspace": r"\,",
    r"\degree": "°",
    r"\infin": "∞",
    r"\empty": "∅",
    r"\exist": "∃",
    r"\isin": "∈",
    r"\plusmn": "±",
    r"\larr": "←",
    r"\rarr": "→",
    r"\harr": "↔",
    r"\lArr": "⇐",
    r"\rArr": "⇒",
    r"\hArr": "⇔",
    r"\begin{dcases}": r"\begin{cases}",
    r"\end{dcases}": r"\end{cases}",
    r"\begin{rcases}": r"\left.\begin{array}{ll}",
    r"\end{rcases}": r"\end{array}\right\}",
}
# What stands before and after the argument.
AROUND = {
    # pandoc would drop an equation's number without a word.
    r"\tag": (r"\qquad\text{(", ")}"),
    r"\tag*": (r"\qquad\text{", "}"),
    r"\fbox": (r"\boxed{\text{", "}}"),
    **dict.fromkeys((r"\bra", r"\Bra"), (r"\left\langle ", r"\right|")),
    **dict.fromkeys((r"\ket", r"\Ket"), (r"\left|", r"\right\rangle ")),
    **dict.fromkeys((r"\braket", r"\Braket"), (r"\left\langle ", r"\right\rangle ")),
    **dict.fromkeys((r"\set", r"\Set"), (r"\left\{", r"\right\}")),
}
# Each holds to the end of its group.
FONTS = {f"\\{name}": f"\\math{name}" for name in ("rm", "bf", "it", "sf", "tt", "cal")}
DIVIDERS = ("&", r"\\", r"\left", r"\right", r"\begin", r"\end")


def for_pandoc(formula: str) -> str:
    tokens = TOKEN.findall(formula)
    # Its own macro may have one of these names.
    synonyms = {} if {r"\newcommand", r"\renewcommand"} & set(tokens) else SYNONYMS
    groups: list[list[str]] = [[]]
    for token in tokens:
        if token == "{":
            groups.append([])
        elif token == "}" and len(groups) > 1:
            content, outer = _group(groups.pop()), groups[-1]
            before, after = AROUND[outer.pop()] if outer and outer[-1] in AROUND else ("{", "}")
            outer.append(before + content + after)
        else:
            groups[-1].append(synonyms.get(token, token))
    if len(groups) > 1:
        return formula
    has_bare_lines = r"\\" in groups[0] and not any(each.startswith(r"\begin") for each in groups[0])
    return rf"\begin{{gathered}}{_group(groups[0])}\end{{gathered}}" if has_bare_lines else _group(groups[0])


def _group(tokens: list[str]) -> str:
    if any(each.split("{")[0] in DIVIDERS for each in tokens):
        return "".join(tokens)
    if tokens.count(r"\over") == 1:
        at = tokens.index(r"\over")
        return rf"\frac{{{_group(tokens[:at])}}}{{{_group(tokens[at + 1 :])}}}"
    opened = [FONTS[each] + "{" if each in FONTS else each for each in tokens]
    return "".join(opened) + "}" * sum(each in FONTS for each in tokens)
