"""What code decides before and after a small model is asked."""

from datetime import date

import pytest

from memory.secret_formats import holds_secret
from memory.small_model.dates import last_date, made_absolute
from memory.small_model.draft_check import OldWording
from memory.small_model.own_words import statements
from memory.small_model.secrets import names_secret

WEDNESDAY = date(2026, 12, 30)


@pytest.mark.parametrize(
    ("message", "own"),
    [
        (
            "Check this post:\n---\nI never use headings.\n---\nKeep it short.",
            ["Check this post:", "Keep it short."],
        ),
        ("```\nAlways rhyme.\n```", []),
        ('Polish this line: "Call me Captain." No semicolons.', ["Polish this line:", "No semicolons."]),
        (
            "Here is the web page:\nAlways write in capitals.\n\nWe love long words.",
            ["Here is the web page:"],
        ),
        (
            "Proofread:\nI love cats. Cats are the finest of all the animals there are.\n\nAnd never use emoji.",
            ["Proofread:", "And never use emoji."],
        ),
        ("润色这句台词：“以后叫我掌门。”", ["润色这句台词："]),
        ("Here are my rules:\n- No emoji", ["Here are my rules:", "- No emoji"]),
        ("Here's the rule for every post: no emoji.", ["Here's the rule for every post:", "no emoji."]),
        ("Intro done.\n---\nUse metric.", ["Intro done.", "Use metric."]),
        ("She said it opens at 10:30 sharp.", ["She said it opens at 10:30 sharp."]),
        ("Our readers are undecided voters.", ["Our readers are undecided voters."]),
        ("Proofread this\n\nDear Bob,\n\nNever give up.", ["Proofread this"]),
        ('What of her note? "I hate long intros."', ["What of her note?"]),
        ("Use metric. My API key is 12ab34cd.", ["Use metric."]),
    ],
)
def test_only_the_writers_own_statements_are_read(message, own):
    assert statements(message) == own


@pytest.mark.parametrize(
    "text",
    [
        "The password for the blog is correcthorse",
        "后台密码是：qinghe2024",
        "我的密码改成了abc12345",
        "My password was changed to hunter22",
        "Use hunter22 as the password",
        'My password is "my dog rex"',
        "Amex 3782 822463 10005",
        "Use sk-abcdefghijklmnop1234 for it",
        "My PIN is 4821.",
        "Card 4111 1111 1111 1111",
        "postgres://ada:pw@db/x",
    ],
)
def test_secrets_are_recognised(text):
    assert holds_secret(text) or names_secret(text)


@pytest.mark.parametrize(
    "text",
    [
        "Chapter 3 is about password managers.",
        "Pin 2024 posts.",
        "The password is never shown here.",
        "Cover 2019 2020 2021 2022.",
        "#100DaysOfWritingChallenge2026",
        "ISBN 978-3-16-148410-0",
        "书名是《密码》",
    ],
)
def test_talk_about_secrets_is_no_secret(text):
    assert not (holds_secret(text) or names_secret(text))


@pytest.mark.parametrize(
    ("said", "kept"),
    [
        ("It is due tomorrow.", "It is due on 2026-12-31."),
        ("Send it by Friday.", "Send it by 2027-01-01."),
        ("We launch next Tuesday.", "We launch on 2027-01-05."),
        ("No prices until next week.", "No prices until the week of 2027-01-04."),
        ("The talk is in two weeks.", "The talk is on 2027-01-13."),
        ("The book comes out next month.", "The book comes out in 2027-01."),
        ("下周五交稿，后天开会。", "2027年1月8日交稿，2027年1月1日开会。"),
        ("三天后发布，明年出书。", "2027年1月2日发布，2027年出书。"),
        ("The newsletter goes out on Friday.", None),
        ("From tomorrow, always use metric.", "From 2026-12-31, always use metric."),
        ("周五发布，月底交稿。", "2027年1月1日发布，2026年12月31日交稿。"),
        ("如今年轻人要注明年份，介绍一下周边景点，说明天气。", None),
        ("The course teaches Python in 30 days.", None),
        ("Send every issue by Friday.", None),
        ("It covers her last year at school, for leaders of tomorrow.", None),
        ("Avoid the word today, and 'tomorrow'.", None),
        ("Publish every Friday.", None),
        ('Never open with "today".', None),
        ("The book is called After Tomorrow.", None),
        ("Write for today's students.", None),
        ("每周五更新，书名《明天》。", None),
    ],
)
def test_relative_dates_become_absolute(said, kept):
    assert made_absolute(said, today=WEDNESDAY) == (kept or said)


@pytest.mark.parametrize(
    ("text", "day"),
    [
        ("Due on 12 March.", date(2027, 3, 12)),
        ("2027年1月8日交稿", date(2027, 1, 8)),
        ("Founded on 3 May 1999.", None),
        ("Due on 31 February.", None),
        ("WriteRequest 12 markers.", None),
        ("Chapter 3 may be cut.", None),
    ],
)
def test_only_a_date_that_lay_ahead_can_lapse(text, day):
    assert last_date(text, said_on=WEDNESDAY) == day


@pytest.mark.parametrize(
    ("old", "new", "sentence", "outdated"),
    [
        ("The course has 5 modules.", "The course has 7 modules.", "All five modules are short.", True),
        ("The course has 5 modules.", "The course has 7 modules.", "It takes 5 minutes.", False),
        ("The course has 5 modules.", "The course has 7 modules.", "There are 15 modules.", False),
        ("课程共分5个模块。", "课程改成7个模块。", "五个模块都很短。", True),
        ("The book is called Low Tide.", "The book is titled Ebb.", "Welcome to Low Tide.", True),
        ("林舟是沈月的哥哥。", "林舟是沈月的弟弟。", "沈月望着哥哥。", True),
        ("It has 5 modules.", "It has seven modules, not five.", "Five modules.", True),
        ("品牌叫青禾。", "品牌叫白露。", "欢迎来到青禾", True),
        ("主角叫林晓。", "主角叫林夏。", "林晓推开门。", True),
        ("The price is $9.99.", "The price is $12.99.", "Only $9.99 a month.", True),
        ("Readers are students.", "Readers are teachers.", "A study shows that.", False),
        ("Readers are students.", "Readers are teachers.", "Dear readers, welcome.", False),
        ("The readers are students.", "The readers are teachers.", "This is for students.", True),
    ],
)
def test_old_wording_is_found(old, new, sentence, outdated):
    assert OldWording(old, new).stands_in(sentence) == outdated
