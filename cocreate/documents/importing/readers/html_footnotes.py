"""The footnotes of a web page. Word, LibreOffice, Google Docs and Wikipedia each write them differently, but all
link a short mark to the note, and the note back to the mark."""

from collections import defaultdict

from cocreate.documents.converters.archives import Element

LONGEST_MARK = 8
MOST_WAYS_BACK = 20
NOTE_TAGS = ("li", "p", "div", "aside", "dd")


def take_notes(page: Element) -> dict[Element, Element]:
    """Takes the notes out of the page. Gives the note of each link that refers to one."""
    places: dict[str, Element] = {}
    links: dict[str, list[Element]] = defaultdict(list)
    order: dict[Element, int] = {}
    for element in page.iter():
        order[element] = len(order)
        for name in _names(element):
            places.setdefault(name, element)
        if element.tag == "a" and element.get("href", "").startswith("#"):
            links[element.get("href")[1:]].append(element)
    references, ways_back = {}, set()
    for name, marks in links.items():
        note = _note_at(places[name]) if name in places else None
        marks = [mark for mark in marks if note is not None and _is_mark(mark) and order[mark] < order[note]]
        names = {name for mark in marks for name in (*_names(mark), *_names(mark.getparent()))}
        back = [
            link
            for name in names
            for link in links.get(name, [])[:MOST_WAYS_BACK]
            if note in link.iterancestors()
        ]
        if back or any(mark.get("role") == "doc-noteref" for mark in marks):
            references.update(dict.fromkeys(marks, note))
            ways_back.update(back)
    for link in ways_back - set(references):
        link.drop_tree()
    for note in set(references.values()):
        _take_out(note)
    return references


def _names(element: Element) -> list[str]:
    return [name for name in (element.get("id"), element.get("name")) if name]


def _is_mark(link: Element) -> bool:
    return len(link.text_content().strip()) <= LONGEST_MARK


def _note_at(place: Element) -> Element | None:
    note = place if place.tag in NOTE_TAGS else next(place.iterancestors(*NOTE_TAGS), None)
    if note is None or note.tag != "p":
        return note
    # A note of several paragraphs has a division to itself.
    parent = note.getparent()
    return (
        parent if parent.tag == "div" and parent[0] is note and "footnote" in parent.get("id", "") else note
    )


def _take_out(note: Element) -> None:
    """With the rule that stood above the notes, once the last of them has gone."""
    if (holder := note.getparent()) is not None:
        note.drop_tree()
    while holder is not None and holder.getparent() is not None and _is_empty(holder):
        note, holder = holder, holder.getparent()
        note.drop_tree()


def _is_empty(holder: Element) -> bool:
    return not (holder.text or "").strip() and all(
        child.tag in ("hr", "br") and not (child.tail or "").strip() for child in holder
    )
