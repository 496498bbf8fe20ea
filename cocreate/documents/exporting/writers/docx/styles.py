"""The Word file from which pandoc takes the page and the styles: ours, or the project's own template."""

from django.template.loader import render_to_string

from cocreate.documents.converters.archives import (
    Damaged,
    Element,
    Parts,
    editing,
    parsed,
    stock_parts,
    unzipped,
    zipped,
)
from cocreate.documents.converters.word_xml import R, W, add_part, element
from cocreate.documents.exporting.manuscript import Manuscript
from cocreate.documents.models import ExportSettings

# The width, the height and the margins, in twentieths of a point.
PAGES = {"a4": (11906, 16838, 1413), "letter": (12240, 15840, 1440)}


def reference_file(manuscript: Manuscript, settings: ExportSettings) -> bytes:
    template = bytes(settings.word_template)
    parts = unzipped(template) if template else _blank(manuscript, settings)
    with editing(parts, "word/document.xml") as document:
        if (body := document.find(W + "body")) is None:
            raise Damaged
        page = body.find(W + "sectPr")
        body[:] = [element("p"), element("sectPr") if page is None else page]
    if template:
        with editing(parts, "word/styles.xml") as styles:
            _add_missing(styles, parsed(_styles(manuscript, _text_width(body[-1]))))
    return zipped(stock_parts("reference.docx") | parts, compress=False)


def _text_width(page: Element) -> int:
    def measure(name: str, attribute: str, default: int) -> int:
        found = page.find(W + name)
        value = "" if found is None else found.get(W + attribute, "")
        return int(value) if value.isdecimal() else default

    return measure("pgSz", "w", 12240) - measure("pgMar", "left", 1440) - measure("pgMar", "right", 1440)


def _styles(manuscript: Manuscript, width: int) -> str:
    sizes = {1: 40, 2: 30, 3: 26, 4: 23, 5: 22, 6: 22}
    sides = ("top", "left", "bottom", "right", "insideH", "insideV")
    context = {"manuscript": manuscript, "width": width, "sizes": sizes, "sides": sides}
    return render_to_string("files/word_styles.xml", context)


def _blank(manuscript: Manuscript, settings: ExportSettings) -> Parts:
    parts = stock_parts("reference.docx")
    width, height, margin = PAGES[settings.paper]
    parts["word/styles.xml"] = _styles(manuscript, width - 2 * margin).encode()
    footer = element("footerReference", type="default")
    number = render_to_string("files/word_footer.xml").encode()
    footer.set(R + "id", add_part(parts, "footer1", f"{R[1:-1]}/footer", number))
    margins = dict.fromkeys(("top", "right", "bottom", "left"), margin)
    with editing(parts, "word/document.xml") as document:
        document.find(f"{W}body/{W}sectPr")[:] = [
            footer,
            element("pgSz", w=width, h=height),
            element("pgMar", **margins, header=709, footer=709, gutter=0),
        ]
    return parts


def _add_missing(theirs: Element, ours: Element) -> None:
    """A template lacks the styles that its maker never used. Those go by name: a Chinese Word has its own ids."""

    def ids_by_name(styles: Element) -> dict[str, str]:
        names = styles.iterfind(f"{W}style/{W}name")
        return {name.get(W + "val", "").lower(): name.getparent().get(W + "styleId", "") for name in names}

    present = ids_by_name(theirs)
    taken = set(present.values())
    ids = {
        own: present.get(name, f"{own}X" if own in taken else own) for name, own in ids_by_name(ours).items()
    }
    for style in ours.findall(W + "style"):
        if (identifier := ids[style.get(W + "styleId")]) in taken:
            continue
        style.set(W + "styleId", identifier)
        style.attrib.pop(W + "default", None)
        for link in style.iter(W + "basedOn", W + "next"):
            link.set(W + "val", ids[link.get(W + "val")])
        if identifier == ids["BodyText"]:
            # The template's Normal says how its paragraphs look.
            style.remove(style.find(W + "pPr"))
        theirs.append(style)
