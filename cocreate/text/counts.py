"""What can be counted in a text. A model cannot count, so it is given these figures to judge a rule about length."""

import re
import unicodedata
from itertools import pairwise

from cocreate.text.cjk import HAN
from cocreate.text.commonmark import parser
from cocreate.text.notation import without_front_matter, without_notation

# These three match the studio's own count, in static/js/editor/count.js.
CHARACTER = re.compile(f"[々〇ぁ-ゖゝ-ゟァ-ヺヽ-ヿ{HAN}\uf900-\ufaff\uff66-\uff9d\U00020000-\U000323af]")
WORD = re.compile(r"[^\W_]+(?:(?:['’-]|(?<=\d)[.,](?=\d))[^\W_]+)*")
MARKUP = re.compile(r"\]\([^)\n]{0,2000}\)|^[ \t]*\d+[.)] |^```.*|<br ?/?>", re.MULTILINE)


def count_words(markdown: str) -> int:
    """Of a whole document, whose front matter does not count."""
    return count_passage(without_front_matter(markdown))


def count_passage(markdown: str) -> int:
    """As publishers count: each Chinese or Japanese character is one, and so is each word of other scripts."""
    text, characters = CHARACTER.subn(" ", MARKUP.sub(" ", without_notation(markdown)))
    # To `re`, an accent or a vowel sign would end the word.
    marks = {ord(each): None for each in set(text) if unicodedata.category(each).startswith("M")}
    return characters + len(WORD.findall(text.translate(marks)))


def describe_counts(markdown: str) -> str:
    """For a prompt: the length of the whole, and then of the text under each heading."""
    markdown = without_front_matter(markdown)
    tokens, lines = parser().parse(markdown), markdown.split("\n")
    paragraphs = sum(token.type == "paragraph_open" and token.level == 0 for token in tokens)
    headings = [token.map for token in tokens if token.type == "heading_open" and token.map]
    sections = [
        f"{lines[first].strip()[:100]} (words: {count_passage(chr(10).join(lines[body:end]))})"
        for (first, body), (end, _) in pairwise([*headings, [len(lines), len(lines)]])
    ]
    whole = (
        f"Words: {count_passage(markdown)} (a Chinese or Japanese character counts as one). "
        f"Characters, with spaces: {len(markdown.strip())}. Paragraphs: {paragraphs}."
    )
    return "\n".join([whole, *sections])
