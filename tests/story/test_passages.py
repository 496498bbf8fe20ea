import pytest

from cocreate.story.passages import LONGEST, find_quote, find_wording, names_in, passages_of


def digests(text):
    return [each.digest for each in passages_of(text)]


@pytest.mark.parametrize("sentence", ["The tide rose {} times. ", "潮水涨了{}次。\n"])
def test_an_edit_in_a_text_without_paragraphs_changes_only_the_passages_near_it(sentence):
    text = "".join(map(sentence.format, range(600)))
    passages = passages_of(text)
    assert all(text[each.start : each.end] == each.text and len(each.text) <= LONGEST for each in passages)
    assert "".join("".join(each.text for each in passages).split()) == "".join(text.split())
    assert len(set(digests(sentence.format("many") + text)) - set(digests(text))) <= 2 < len(passages)


def test_wrapping_the_lines_anew_changes_no_passage():
    assert digests("One two\nthree.\n\nFour.") == digests("One\r\ntwo three.\r\n\r\nFour.\n")


@pytest.mark.parametrize(
    ("quote", "text", "found"),
    [
        ('she didn\'t say "no"', "But she didn’t\r\nsay “no”.", "she didn’t\r\nsay “no"),
        ("Grey eyes — and tall", "*grey* eyes--and tall", "grey* eyes--and tall"),
        ("他说:好", "她走了。他说：\n“好。”", "他说：\n“好"),
        ("café", "the cafe\u0301 door", "cafe\u0301"),
        ("he had left", "she had left", None),
        ("blue eyes", "blue-grey eyes", None),
        ("...", "...and so", None),
    ],
)
def test_a_quotation_must_have_the_texts_words(quote, text, found):
    span = find_quote(quote, text)
    assert (span and text[slice(*span)]) == found


def test_words_to_replace_are_found_with_their_punctuation():
    assert find_wording("Ann's eyes,", "Ann’s\neyes, too") == (0, 11)
    assert find_wording("Ann's eyes,", "Ann’s eyes.") is None


def test_a_name_is_not_found_inside_a_word():
    assert not names_in(["Ann"], "a planned annex")
    assert names_in(["Ann"], "annex of ann's") and names_in(["林夏"], "问林夏在哪")
