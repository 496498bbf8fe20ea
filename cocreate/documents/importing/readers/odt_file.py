"""What an OpenDocument text keeps beside its words: styles, tracked changes, comments and the rules of lists."""

from functools import cache
from typing import NamedTuple

from cocreate.documents.converters.archives import Element
from cocreate.documents.importing.conversion import Conversion, FileComment, TrackedChange, date_of
from cocreate.documents.importing.readers.archive import Archive, whole_number
from cocreate.documents.importing.readers.docx.styles import MOST_ANCESTORS, PARAGRAPH_STYLES, RUN_STYLES
from cocreate.text.numerals import numeral

NO_EMPHASIS = ("display", "text-align", "border-top", "border-bottom")


def tag_of(element: Element) -> str:
    return str(element.tag.rpartition("}")[2])


def attributes_of(element: Element | None) -> dict[str, str]:
    return {} if element is None else {name.rpartition("}")[2]: value for name, value in element.items()}


class OdtFile:
    """What both readings of a file share."""

    def __init__(self, archive: Archive, conversion: Conversion, body: Element, roots: list[Element]) -> None:
        self.archive, self.conversion = archive, conversion
        self.styles: dict[tuple[str, str | None], Element] = {}
        for root in roots:
            for style in root.iter("{*}style", "{*}list-style", "{*}outline-style"):
                about, tag = attributes_of(style), tag_of(style)
                self.styles[about.get("family", tag), "" if tag == "outline-style" else about.get("name")] = (
                    style
                )
        self.style = cache(self._style)
        self.changes = {
            attributes_of(region).get("id"): region[0]
            for region in body.iter("{*}changed-region")
            if len(region)
        }
        # By a change's id, or by a comment's element and name.
        self.anchors: dict[object, tuple[str, str]] = {}
        if conversion.with_markup:
            self._anchor_changes()
            self._anchor_comments(body)

    def _style(self, family: str, name: str | None) -> dict[str, str]:
        """With what it inherits. `role` is what its name, or the name of one of its ancestors, means."""
        found: dict[str, str] = {}
        for _ancestor in range(MOST_ANCESTORS):
            if not name:
                break
            plain = name.replace("_20_", "").replace("_5f_", "").replace("_", "").replace(" ", "").lower()
            roles = PARAGRAPH_STYLES | {"horizontalline": "rule"} if family == "paragraph" else RUN_STYLES
            style = self.styles.get((family, name))
            parts = [] if style is None else list(style)
            own = {key: value for part in parts for key, value in attributes_of(part).items()}
            # That a heading is bold is its look. Only a style that the program has made for one paragraph is emphasis.
            if family == "paragraph" and (style is None or tag_of(style.getparent()) != "automatic-styles"):
                own = {key: own[key] for key in NO_EMPHASIS if key in own}
            found = own | ({"role": roles[plain]} if plain in roles else {}) | found
            name = attributes_of(style).get("parent-style-name")
        return found

    def _anchor_changes(self) -> None:
        for key, element in self.changes.items():
            author, date = (element.findtext("{*}change-info/{*}" + name) for name in ("creator", "date"))
            self.anchors[key] = self.conversion.anchors(TrackedChange(author or "", date_of(date)))

    def _anchor_comments(self, body: Element) -> None:
        threads: dict[str, FileComment] = {}
        for element in body.iter("{*}annotation"):
            about = attributes_of(element)
            for space in element.iter("{*}s", "{*}tab", "{*}line-break"):
                space.text = "\n" if tag_of(space) == "line-break" else " "
            text = "\n".join("".join(each.itertext()) for each in element.iter("{*}p")).strip()
            comment = FileComment(
                element.findtext("{*}creator") or "", text, date_of(element.findtext("{*}date"))
            )
            comment.resolved = about.get("resolved") == "true"
            if thread := threads.get(about.get("parent-name", "")):
                thread.replies.append(comment)
            else:
                anchors = self.conversion.anchors(comment)
                self.anchors[element] = self.anchors["comment", about.get("name")] = anchors
            if "name" in about:
                threads[about["name"]] = thread or comment


class Item(NamedTuple):
    """Where a paragraph stands in a list."""

    # Lists that count on from each other have the same.
    counts: dict[int, int]
    style: Element | None
    level: int
    is_first: bool = False
    start: str | None = None


def label_of(item: Item) -> str | None:
    """Counts the item. None is a bullet."""
    levels = [] if item.style is None else list(item.style)
    rules = {whole_number(attributes_of(each).get("level")): each for each in levels}
    rule = attributes_of(rules.get(item.level))
    for deeper in [level for level in item.counts if level > item.level]:
        del item.counts[deeper]
    following = (
        item.counts[item.level] + 1 if item.level in item.counts else whole_number(rule.get("start-value"), 1)
    )
    item.counts[item.level] = whole_number(item.start, following)
    if "num-format" not in rule:
        return "" if rule.get("bullet-char", "•").strip() == "" else None
    shown = range(max(item.level - whole_number(rule.get("display-levels"), 1), 0) + 1, item.level + 1)
    formats = {
        level: attributes_of(rules.get(level)).get("num-format", "1").split(",")[0] for level in shown[-10:]
    }
    numbers = ".".join(
        filter(None, (numeral(item.counts.get(level, 1), first) for level, first in formats.items()))
    )
    return (rule.get("num-prefix", "") + numbers + rule.get("num-suffix", "")).strip()[:100]
