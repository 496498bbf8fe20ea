"""A LaTeX file as pandoc's tree, with warnings of what pandoc passes over."""

import re

from django.utils.translation import gettext as _

from cocreate.documents.converters.pandoc_tree import Node, attributes, node, nodes_in
from cocreate.documents.importing.conversion import RESERVED, Conversion, read_tree, without_markers
from cocreate.text.plain import with_lf

INCLUDE = re.compile(
    r"\\(?:input|include|subfile|lstinputlisting|verbatiminput|bibliography|addbibresource)\b\s*\{([^{}]{1,200})\}"
)
EQUATION = re.compile(
    r"\s*\\begin\{(equation|displaymath|align|gather|eqnarray|multline)\*?\}(.*)\\end\{\1\*?\}\s*", re.DOTALL
)
INNER_ENVIRONMENTS = {"equation": "", "displaymath": "", "gather": "gathered", "multline": "gathered"}
# Other text is passed over only by commands that lay out the page.
COMMAND_WITH_TEXT = re.compile(r"(\\[A-Za-z]+)\*?(?:\[[^]]*\])?\{.*[^\W\d]{2}", re.DOTALL)
LAYOUT_COMMAND = re.compile(
    r"\\(?:begin|end|label|bib\w+|[hv]space|\w*(?:style|length|counter|color|size|setup)|input|include|index|subfile|addbibresource|addcontentsline|PassOptions|usepackage|Declare)"
)


def read_latex(source: str, conversion: Conversion) -> list[Node]:
    conversion.require_length(len(source))
    source = RESERVED.sub("", with_lf(source))
    uncommented = re.sub(r"(?<!\\)%.*", "", source)
    if names := INCLUDE.findall(uncommented):
        conversion.warn(_("These files that it includes were not read: %(names)s.") % _listed(names))
    # pandoc would print the list's argument, and drop the key of each work.
    source = re.sub(r"(\\begin\{thebibliography\})\s*\{[^{}]*\}", r"\1", source)
    source = re.sub(r"\\bibitem(?:\[[^][]*\])?\{([^{}]*)\}", r"\n\n\\texttt{\1} ", source)
    tree = read_tree("latex", source.encode())
    if names := _unknown_commands(source):
        conversion.warn(_("These commands were left out, with their text: %(names)s.") % _listed(names))
    if re.search(r"\\begin\{(?:tikzpicture|picture)\}", uncommented):
        conversion.warn(_("Drawings that are written in LaTeX were left out."))
    blocks = without_markers(_title_blocks(tree["meta"]) + tree["blocks"])
    for formula in nodes_in(blocks, "Math"):
        formula["c"][1] = _bare_formula(formula["c"][1])
    return blocks


def _listed(names: list[str]) -> dict[str, str]:
    return {"names": ", ".join(list(dict.fromkeys(names))[:20])}


def _unknown_commands(source: str) -> list[str]:
    """Only when asked to keep raw TeX does pandoc tell which commands it has passed over."""
    blocks = read_tree("latex+raw_tex", source.encode())["blocks"]
    for citation in nodes_in(blocks, "Cite"):
        citation["c"] = []
    raw = (each["c"][1] for each in nodes_in(blocks, "RawInline", "RawBlock"))
    commands = (COMMAND_WITH_TEXT.match(each) for each in raw if not LAYOUT_COMMAND.match(each))
    return [found[1] for found in commands if found and "ref" not in found[1]]


def _title_blocks(meta: Node) -> list[Node]:
    """The title and what goes with it, which pandoc keeps apart from the text."""
    blocks: list[Node] = []
    for name in ("title", "subtitle", "author", "date", "abstract"):
        value = meta.get(name, node("MetaList", []))
        for part in value["c"] if value["t"] == "MetaList" else [value]:
            if part["t"] == "MetaBlocks":
                blocks += part["c"]
            elif part["t"] == "MetaInlines" and name == "title":
                blocks.append(node("Header", [1, attributes(), part["c"]]))
            elif part["t"] == "MetaInlines":
                blocks.append(node("Para", part["c"]))
    return blocks


def _bare_formula(tex: str) -> str:
    """Between dollar signs, only the environments that can stand inside a formula work."""
    tex = re.sub(r"\\label\{[^{}]*\}|\\nonumber\b|\\notag\b", "", tex)
    if not (found := EQUATION.fullmatch(tex)):
        return tex
    inner = INNER_ENVIRONMENTS.get(found[1], "aligned")
    return rf"\begin{{{inner}}}{found[2]}\end{{{inner}}}" if inner else found[2]
