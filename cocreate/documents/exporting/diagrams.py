"""An export's diagrams as pictures. One that cannot be drawn stays as its source, with the reason."""

from collections.abc import Mapping

from django.utils.translation import gettext as _

from cocreate.documents.converters.mermaid import Drawing, draw
from cocreate.documents.converters.pandoc_tree import Node, node, nodes_in
from cocreate.documents.converters.typst import TypstResult, missing_characters, pngs_of, with_fonts
from cocreate.documents.exporting.tree import Tree, image, words
from cocreate.errors import Refusal, Unavailable
from cocreate.text.commonmark import is_diagram

# Pixels for each one on the page, which is enough for print.
DENSITY = 3
LONGEST_SIDE = 3600


def draw_diagrams(tree: Tree) -> None:
    if not any(map(is_diagram, tree.manuscript.tokens())):
        return
    sources = list(filter(None, map(_source_of, nodes_in(tree.blocks, "CodeBlock"))))
    try:
        drawings = _with_fonts_checked(draw(sources))
        pngs = _pngs({source: each for source, each in drawings.items() if each.svg})
    except Unavailable:
        raise
    except Refusal as over_a_cap:
        drawings, pngs = dict.fromkeys(sources, Drawing(problem=str(over_a_cap))), {}
    pictures = {
        source: tree.pictures.add(png, density=_density(drawings[source])) for source, png in pngs.items()
    }

    def visit(each: Node) -> list[Node] | None:
        if not (source := _source_of(each)):
            return None
        if source in pictures:
            return [node("Para", [image(pictures[source], " ".join(source.split())[:500])])]
        failed = Drawing(problem=drawings[source].problem or _("It could not be made a picture."))
        return [each, node("Para", [node("Emph", words(failed.explanation))])]

    tree.rewrite(visit)


def _source_of(each: Node) -> str:
    """With its last line's end, as the page asks for it, so that both find the same drawing."""
    has_one = each["t"] == "CodeBlock" and each["c"][0][1] == ["mermaid"] and each["c"][1].strip()
    return f"{each['c'][1]}\n" if has_one else ""


def _with_fonts_checked(drawings: dict[str, Drawing]) -> dict[str, Drawing]:
    """A picture would have an empty box for each character that no font has."""
    characters = "".join(each for source in drawings for each in source if not each.isascii())
    if not characters:
        return drawings
    missing = with_fonts(lambda fonts: TypstResult(b"", missing_characters(characters, fonts))).missing
    problem = _("No font on the server has these characters: %(characters)s")
    lacking = {source: [each for each in missing if each in source] for source in drawings}
    return drawings | {
        source: Drawing(problem=problem % {"characters": " ".join(characters[:12])})
        for source, characters in lacking.items()
        if characters
    }


def _density(drawing: Drawing) -> float:
    return min(DENSITY, LONGEST_SIDE / max(drawing.width, drawing.height))


def _pngs(drawings: Mapping[str, Drawing]) -> dict[str, bytes]:
    sized = [(each.svg, max(round(each.width * _density(each)), 1)) for each in drawings.values()]
    return {source: png for source, png in zip(drawings, pngs_of(sized) if sized else [], strict=True) if png}
