"""Where the chapters of a text begin, and how its hard-wrapped lines are joined."""

import re
from textwrap import fill, indent

import pytest

from cocreate.documents.chapters.detection import chapters_of
from cocreate.text.diff import splice
from cocreate.text.wrapping import unwrapping

PROSE = "The tide went out, and the boats lay on their sides in the mud until the evening came. " * 6
BODY = f"{fill(PROSE, 72)}\n\n“Yes,” she said.\n\n{fill(PROSE, 72)}"
CHINESE = "　　潮水退了，小船都侧躺在泥里，一直等到傍晚。\n" * 12


def book(*titles, body=BODY, gap="\n\n"):
    return "".join(f"{title}{gap}{body}\n\n" for title in titles)


def names(text):
    return [each.name for each in chapters_of(text)]


@pytest.mark.parametrize(
    "titles",
    [
        ["Chapter 1. Mr. Reed", "Chapter 2. What now?", "Chapter 3. The Light [Second Report of Dr. Reed]"],
        ["CHAPTER I.", "CHAPTER II.", "CHAPTER III.", "CHAPTER IV."],
        ["Chapter One", "Chapter Two", "Chapter Twenty-One"],
        ["Prologue", "Chapter 1", "Chapter 2", "Epilogue"],
        ["Chapitre 1 : La marée", "Chapitre 2 : Le port"],
        ["Erstes Kapitel", "Zweites Kapitel", "Drittes Kapitel"],
        ["Capítulo primero", "Capítulo segundo"],
        ["Глава 1", "Глава 2"],
        ["الفصل ١", "الفصل ٢"],
        ["1. Kapitel", "2. Kapitel"],
        ["제1장 바다", "제2장 항구"],
        ["I", "II", "III"],
        ["1", "2", "3"],
        ["The Problem", "Three Threads", "The Hall", "Fixing the Nets", "A Retrospection"],
        ["THE RIVER", "THE SEA", "HOME"],
    ],
)
def test_chapter_lines_are_found_in_any_language(titles):
    assert names(book(*titles)) == titles


@pytest.mark.parametrize(
    "titles",
    [
        ["第一章 退潮", "第二章　涨潮"],
        ["楔子", "第九回 退潮", "第十回 涨潮", "第十一回", "后记"],
        ["第1章初见", "第2章再见"],
    ],
)
def test_chinese_needs_no_blank_lines(titles):
    body = f"{CHINESE}　　第三章的事，以后再说。\n{CHINESE}"
    assert names("".join(f"{title}\n{body}" for title in titles)) == [
        " ".join(each.split()) for each in titles
    ]


THREE = ["Chapter 1", "Chapter 2", "Chapter 3"]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Tides\n\nContents\n\nChapter 1\nChapter 2\nChapter 3\n\n\n" + book(*THREE), THREE),
        (
            "Chapter 1 .... 3\n\nChapter 2 .... 9\n\nChapter 3 .... 20\n\n" + book("Preface", *THREE),
            ["Preface", *THREE],
        ),
        (book(*THREE) + "Contents\n\nChapter 1\nChapter 2\nChapter 3\n", THREE),
        (
            book("CHAPTER I.\nThe Mud", "CHAPTER II.\n\nThe Tide"),
            ["CHAPTER I. The Mud", "CHAPTER II. The Tide"],
        ),
        (book("Chapter 1\n\n“No!”", "Chapter 2\n\nIt rained."), THREE[:2]),
        (book(*THREE, body=f"{BODY}\n\nChapter 2 was the hardest to write.\n\n{BODY}"), THREE),
        (book(*THREE, body=f"{BODY}\n\n1. Flour\n2. Water\n\n```\nChapter 2\n# 3\n```\n\n{BODY}"), THREE),
        (book("**Chapter 1**", "**Chapter 2**") + "Chapter 3\n", THREE),
        (book("PART I\n\nChapter 1", "Chapter 2", "PART II\n\nChapter 1"), [*THREE[:2], "Chapter 1 (2)"]),
        (
            book("Teil 1\n\nKapitel 1", "Kapitel 2", "Teil 2\n\nKapitel 3"),
            ["Kapitel 1", "Kapitel 2", "Kapitel 3"],
        ),
        ("# Tides\n\n" + book("## Mud", "### Later", "### Still later", "## *Sea*"), ["Mud", "Sea"]),
        (
            book("# Ebb\n\n## Kapitel 1", "## Kapitel 2", "# Flood\n\n## Kapitel 3"),
            ["Kapitel 1", "Kapitel 2", "Kapitel 3"],
        ),
        (book("Mud\n===", "Sea\n==="), ["Mud", "Sea"]),
        (book("# Mud", "Figure 1. A boat", "Figure 2. A net", "Figure 3. A fish", "# Sea"), ["Mud", "Sea"]),
        (book("Dear Ann,", "Dear Bob,", "He left.", "He ran."), []),
        ("", []),
    ],
)
def test_what_only_looks_like_a_chapter_line_is_passed_over(text, expected):
    assert names(text) == expected


def test_a_plain_line_becomes_a_heading_with_its_title():
    text = book("   **Chapter 1**\n\nThe Mud", "Chapter 2\nThe Tide")
    edits = [edit for each in chapters_of(text) for edit in each.edits]
    assert splice(text, edits) == book("# Chapter 1: The Mud", "# Chapter 2: The Tide")


def test_wrapped_paragraphs_get_a_line_each_and_all_else_keeps_its_lines():
    kept = "The sea is wide,\nand the boat is small.\n\n- one\n- two\n\n    if x:\n        y = f(x)\n\n"
    kept += f"```\n{fill(PROSE, 72)}\n```\n\n"
    text = f"{BODY}\n\n{kept}{indent(fill(PROSE, 64), ' ' * 8)}\n\n{fill(PROSE, 72, initial_indent='    ')}\n"
    line = PROSE.strip()
    assert (
        splice(text, unwrapping(text))
        == f"{line}\n\n“Yes,” she said.\n\n{line}\n\n{kept}> {line}\n\n{line}\n"
    )


def test_wrapped_chinese_is_joined_without_spaces():
    line = "潮水退了，小船都侧躺在泥里，一直等到傍晚才浮起来。" * 12
    text = "\n".join(re.findall(".{1,36}", line))
    assert splice(text, unwrapping(text)) == line


@pytest.mark.parametrize(
    "text",
    [
        f"{PROSE}\n" * 10,
        CHINESE,
        "This is the hour of the tide, when the boats and the nets and the mud all\n" * 10,
        "a short line of verse\n" * 20,
    ],
)
def test_lines_that_the_writer_meant_are_not_joined(text):
    assert not unwrapping(text)


def test_headings_without_words_are_no_fault():
    assert names("# \n\n## ##\n\n**  **\n\nIt rained.") == []


@pytest.mark.parametrize("body", ["the tide went out\nand the boats lay down", "Yes."])
def test_a_chapter_may_be_verse_or_a_single_word(body):
    assert names(book("Chapter 1", "Chapter 2", body=body)) == ["Chapter 1", "Chapter 2"]
