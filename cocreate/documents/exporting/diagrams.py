"""An export's diagrams as pictures. One that cannot be drawn stays as its source, with the reason."""

import base64
import json
from collections.abc import Mapping

from django.utils.translation import gettext as _

from cocreate.documents.diagrams.drawing import Drawing, draw
from cocreate.documents.exporting.to_pdf import CJK_FONT
from cocreate.documents.exporting.tree import Node, Tree, image, node, words
from cocreate.documents.files import downloads
from cocreate.documents.files.child_process import python_command, run_capped
from cocreate.errors import Unavailable
from cocreate.text.cjk import is_cjk
from cocreate.text.commonmark import is_diagram

# Pixels for each one on the page, which is enough for print.
DENSITY = 3
LONGEST_SIDE = 3600


def draw_diagrams(tree: Tree) -> None:
    if not any(map(is_diagram, tree.manuscript.tokens())):
        return
    sources: list[str] = []
    tree.rewrite(lambda each: sources.extend(filter(None, [_source_of(each)])))
    drawings = draw(sources)
    pngs = _pngs({source: each for source, each in drawings.items() if each.svg})
    pictures = {
        source: tree.pictures.add(png, density=_density(drawings[source])) for source, png in pngs.items()
    }

    def visit(each: Node) -> list[Node] | None:
        if not (source := _source_of(each)):
            return None
        if source in pictures:
            return [node("Para", [image(pictures[source], " ".join(source.split())[:500])])]
        failed = (
            drawings[source]
            if drawings[source].problem
            else Drawing(problem=_("It could not be made a picture."))
        )
        return [each, node("Para", [node("Emph", words(failed.explanation))])]

    tree.rewrite(visit)


def _source_of(each: Node) -> str:
    """With its last line's end, as the page asks for it, so that both find the same drawing."""
    has_one = each["t"] == "CodeBlock" and each["c"][0][1] == ["mermaid"] and each["c"][1].strip()
    return f"{each['c'][1]}\n" if has_one else ""


def _density(drawing: Drawing) -> float:
    return min(DENSITY, LONGEST_SIDE / max(drawing.width, drawing.height))


def _pngs(drawings: Mapping[str, Drawing]) -> dict[str, bytes]:
    if not drawings:
        return {}
    fonts = [str(CJK_FONT.folder)] if CJK_FONT.folder.exists() else []
    order = {
        "drawings": [(each.svg, max(round(each.width * _density(each)), 1)) for each in drawings.values()],
        "fonts": fonts,
        "characters": ""
        if fonts
        else "".join(each for each in set("".join(drawings)) if is_cjk(each) and each.isalpha()),
    }
    finished = run_capped(
        python_command("cocreate.documents.diagrams.png_worker"), json.dumps(order).encode()
    )
    if finished.status:
        return {}
    if finished.output:
        pngs = zip(drawings, json.loads(finished.output), strict=True)
        return {source: base64.b64decode(png) for source, png in pngs if png}
    if fonts:
        return {}
    try:
        downloads.fetch(CJK_FONT)
    except downloads.Failed as failure:
        message = _(
            "No font on the server has the characters of a diagram. Install Noto CJK there, and try again."
        )
        raise Unavailable(f"{message} ({failure})") from failure
    return _pngs(drawings)
