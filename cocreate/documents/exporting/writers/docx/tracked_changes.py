"""What Word's tracked changes and comments need beyond the spans that pandoc writes."""

from collections.abc import Iterator, Sequence
from xml.sax.saxutils import quoteattr

from lxml import etree

from cocreate.documents.converters.archives import Element, Parts, editing
from cocreate.documents.converters.pandoc_tree import Node, node
from cocreate.documents.converters.word_xml import MC, W14, W15, W, add_part, child
from cocreate.documents.exporting.blocks import WordComment

THREADS = "http://schemas.microsoft.com/office/2011/relationships/commentsExtended"
BLOCK_CHANGES = {
    f"{of}-{kind}": (of, kind[:3]) for of in ("paragraph", "row") for kind in ("insertion", "deletion")
}


def block_change(each: Node) -> list[Node] | None:
    """pandoc drops a change to a paragraph's end or to a row. This carries it through, for `finish_changes`."""
    if each["t"] != "Span" or not (found := BLOCK_CHANGES.get(" ".join(each["c"][0][1]))):
        return None
    signature = " ".join(f"w:{key}={quoteattr(value)}" for key, value in each["c"][0][2])
    return [node("RawInline", ["openxml", f'<w:{found[1]} of="{found[0]}" {signature}/>'])]


def finish_changes(root: Element, numbers: Iterator[int]) -> None:
    for change in list(root.iter(W + "ins", W + "del")):
        # pandoc counts insertions and deletions apart, and Word wants no number twice.
        change.set(W + "id", str(next(numbers)))
        match change.attrib.pop("of", None):
            case "paragraph" if _ends_footnote(next(change.iterancestors(W + "p"))):
                change.getparent().remove(change)
            case "paragraph":
                properties = child(next(change.iterancestors(W + "p")), "pPr")
                child(properties, "rPr", before="sectPr").insert(0, change)
            case "row":
                child(next(change.iterancestors(W + "tr")), "trPr").append(change)
    # The text of a footnote whose reference is deleted.
    for text in root.iter(W + "delText"):
        if next(text.iterancestors(W + "del"), None) is None:
            text.tag = W + "t"


def _ends_footnote(paragraph: Element) -> bool:
    """That end goes with the note's reference."""
    return paragraph.getnext() is None and paragraph.getparent().tag == W + "footnote"


def thread_comments(parts: Parts, notes: Sequence[WordComment]) -> None:
    """Word knows a reply by the id of its paragraph."""
    parents = {note.number: note.parent for note in notes}
    threads = etree.Element(W15 + "commentsEx", nsmap={"w15": W15[1:-1]})
    with editing(parts, "word/comments.xml") as comments:
        comments[:] = sorted(comments, key=lambda each: int(each.get(W + "id")))
        for comment in comments:
            number = int(comment.get(W + "id"))
            comment.findall(W + "p")[-1].set(W14 + "paraId", _paragraph_id(number))
            entry = etree.SubElement(threads, W15 + "commentEx", {W15 + "paraId": _paragraph_id(number)})
            if (parent := parents[number]) is not None:
                entry.set(W15 + "paraIdParent", _paragraph_id(parent))
            entry.set(W15 + "done", "0")
        prefixes = {"w14": W14[1:-1], "mc": MC[1:-1]}
        etree.cleanup_namespaces(comments, top_nsmap=prefixes, keep_ns_prefixes=list(prefixes))
        comments.set(MC + "Ignorable", "w14")
    add_part(
        parts, "commentsExtended", THREADS, etree.tostring(threads, xml_declaration=True, encoding="UTF-8")
    )


def _paragraph_id(number: int) -> str:
    return f"{0x10000000 + number:08X}"
