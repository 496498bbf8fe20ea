"""Lists, tables and code, as word processors and web pages write them, in the shapes that Markdown has."""

import re

from bs4 import Tag
from tinycss2 import parse_blocks_contents, serialize

HEADINGS = ("h1", "h2", "h3", "h4", "h5", "h6")
LISTS = ("ul", "ol")
DIVISIONS = ("header", "footer", "main", "aside", "nav", "address", "figure", "summary", "center", "dt", "dd")
WIDEST_SPAN = 50


def tidy_blocks(page: Tag) -> None:
    for tag in page(_is_unseen):
        tag.extract()
    _gather_word_lists(page)
    _nest_lists(page)
    _flatten_code(page)
    for table in page("table"):
        _square(table)
    for paragraph in page.select("p.MsoTitle"):
        paragraph.name = "h1"
    for paragraph in page.select("p.MsoQuote, p.MsoIntenseQuote"):
        paragraph.name = "blockquote"
    for block in page(DIVISIONS):
        block.name = "div"


def style_of(tag: Tag) -> dict[str, str]:
    return {
        rule.lower_name: serialize(rule.value).strip().lower()
        for rule in (parse_blocks_contents(str(tag["style"])) if tag.has_attr("style") else [])
        if rule.type == "declaration"
    }


def _is_unseen(tag: Tag) -> bool:
    back_from_footnote = tag.name == "a" and (
        tag.get("role") == "doc-backlink"
        or str(tag.get("href")).startswith(("#footnote-ref-", "#endnote-ref-"))
    )
    hidden = tag.has_attr("hidden") or style_of(tag).get("display") == "none"
    return hidden or back_from_footnote


def _before(tag: Tag) -> Tag | None:
    """The tag that stands right before this one, with no text between them."""
    node = next((node for node in tag.previous_siblings if isinstance(node, Tag) or str(node).strip()), None)
    return node if isinstance(node, Tag) else None


def _gather_word_lists(page: Tag) -> None:
    """Word's list is a row of paragraphs, each with its level in a style and its marker as text."""
    open_lists: list[tuple[int, Tag]] = []
    for paragraph in page("p", style=True):
        if not (found := re.search(r"level(\d)", style_of(paragraph).get("mso-list", ""))):
            continue
        markers = [span for span in paragraph("span") if style_of(span).get("mso-list") == "ignore"]
        marker = "".join(span.extract().get_text() for span in markers).strip()
        # Word's second-level bullet is the letter o.
        level, name = int(found[1]), "ol" if re.search(r"\d|\w[.)、）]", marker) else "ul"
        if open_lists and _before(paragraph) is not open_lists[0][1]:
            open_lists = []
        while open_lists and (
            open_lists[-1][0] > level or (open_lists[-1][0] == level and open_lists[-1][1].name != name)
        ):
            open_lists.pop()
        if not open_lists or open_lists[-1][0] < level:
            number = re.fullmatch(r"\W*(\d{1,9})\W*", marker)
            new = Tag(name=name, attrs={"start": number[1] if number else "1"})
            if open_lists:
                open_lists[-1][1].append(new)
            else:
                paragraph.insert_before(new)
            open_lists.append((level, new))
        paragraph.name = "li"
        open_lists[-1][1].append(paragraph)


def _nest_lists(page: Tag) -> None:
    """Google Docs puts a sublist beside its item, and LibreOffice in an empty list of its own."""
    for inner in page(LISTS):
        before = _before(inner)
        if before and before.name in LISTS and not inner.find("li", recursive=False):
            before.extend(list(inner.children))
            inner.extract()
        elif before and before.name == "li":
            before.append(inner)
    for item in page("li"):
        if len(paragraphs := item("p", recursive=False)) == 1:
            paragraphs[0].name = "span"


def _flatten_code(page: Tag) -> None:
    # Code editors copy a block that keeps its spaces, with a <div> for each line.
    for block in page("div", style=True):
        if style_of(block).get("white-space") == "pre":
            block.name = "pre"
    for block in page("pre"):
        classes = " ".join(
            name for tag in (block, *block("code")) for name in tag.get_attribute_list("class")
        )
        if found := re.search(r"(?:language-|lang-|sourceCode (?!sourceCode))([\w+#-]+)", classes):
            block["data-language"] = found[1]
        for line_break in block("br"):
            line_break.replace_with("\n")
        for line in block("div"):
            if not line.get_text().endswith("\n"):
                line.append("\n")


def _square(table: Tag) -> None:
    """A Markdown table has a header, no merged cells, and no table inside it."""
    rows = [row for row in table("tr") if row.find_parent("table") is table]
    cells = [row(["td", "th"], recursive=False) for row in rows]
    if table.find("table") or table.get("role") == "presentation" or sum(map(len, cells)) < 2:
        for part in (table, *rows, *(cell for row in cells for cell in row)):
            part.name = "div"
        return
    grid: list[dict[int, Tag | None]] = [{} for _row in rows]
    for top, row in enumerate(cells):
        left = 0
        for cell in row:
            while left in grid[top]:
                left += 1
            for covered in grid[top : top + _span(cell, "rowspan")]:
                covered.update(dict.fromkeys(range(left, left + _span(cell, "colspan"))))
            grid[top][left] = cell
    if caption := table.find("caption"):
        caption.name = "p"
        table.insert_before(caption)
    table.clear()
    width = max(max(places, default=0) for places in grid) + 1
    for top, places in enumerate(grid):
        # Only the header must be full: the cells that it lacks are dropped from every row.
        columns = range(max(places, default=0) + 1 if top else width)
        line = Tag(name="tr")
        for cell in (places.get(column) or Tag(name="td") for column in columns):
            cell.name, cell.attrs = "td" if top else "th", {}
            line.append(cell)
        table.append(line)


def _span(cell: Tag, name: str) -> int:
    found = re.match("[1-9][0-9]{0,3}", str(cell.get(name, "")))
    return min(int(found[0]), WIDEST_SPAN) if found else 1
