"""Dates in memories. Code works them out: a model does not know when, or where, a thing was said."""

import re
from collections.abc import Callable
from contextlib import suppress
from datetime import date, timedelta

from memory.terms import NUMBER_WORDS, chinese_number

WEEKDAYS = ["monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"]
MONTHS = ["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"]
DAYS = {
    **{"the day after tomorrow": 2, "tomorrow": 1, "tonight": 0, "today": 0, "yesterday": -1},
    **{"大后天": 3, "后天": 2, "明天": 1, "今天": 0, "昨天": -1, "前天": -2},
}
SHIFTS = {
    "next": 1,
    "this": 0,
    "last": -1,
    "下下": 2,
    "下": 1,
    "本": 0,
    "这": 0,
    "上": -1,
    "明": 1,
    "今": 0,
    "去": -1,
}
QUOTED = re.compile(r'("[^"]*"|“[^”]*”|《[^》]*》|「[^」]*」)')
WEEKDAY = "|".join(WEEKDAYS)
Found = re.Match[str]


def _monday(today: date, weeks: int) -> date:
    return today + timedelta(days=7 * weeks - today.weekday())


def _coming(today: date, weekday: int) -> date:
    return today + timedelta(days=(weekday - today.weekday() - 1) % 7 + 1)


def _month(today: date, shift: int) -> date:
    year, month = divmod(today.year * 12 + today.month - 1 + shift, 12)
    return date(year, month + 1, 1)


def _english_weekday(found: Found, today: date) -> str:
    word, weekday = found[1].lower(), WEEKDAYS.index(found[2].lower())
    if word == "last":
        return f"on {_coming(today - timedelta(days=8), weekday)}"
    if word == "next":
        return f"on {_monday(today, 1) + timedelta(days=weekday)}"
    day = _coming(today - timedelta(days=word == "this"), weekday)
    return f"on {day}" if word == "this" else f"{found[1]} {day}"


def _chinese_weekday(found: Found, today: date) -> date:
    weekday = min("一二三四五六日天".index(found[2]), 6)
    return _monday(today, SHIFTS[found[1]]) + timedelta(days=weekday) if found[1] else _coming(today, weekday)


def _ahead(count: str, unit: str, today: date) -> date:
    spelled = ["a" if word == "one" and count == "a" else word for word in NUMBER_WORDS]
    number = (
        int(count) if count.isdigit() else spelled.index(count) if count.isascii() else chinese_number(count)
    )
    return today + timedelta(days=number * (1 if unit in ("day", "天") else 7))


def _zh(day: date) -> str:
    return f"{day.year}年{day.month}月{day.day}日"


RELATIVE: list[tuple[str, Callable[[Found, date], str]]] = [
    (
        # Capitalised within a sentence, it is part of a name.
        r"(?:\b(by|until|from|before|after|of|starting) )?\b((?:^[TY]|[ty])(?:he day after tomorrow|omorrow|onight|oday|esterday))\b(?!['’])",
        lambda found, today: f"{found[1] or 'on'} {today + timedelta(days=DAYS[found[2].lower()])}",
    ),
    (rf"(?i)\b(?:on )?(next|this|last|by|until|due on|due) ({WEEKDAY})\b", _english_weekday),
    (
        rf"\bin (\d{{1,3}}|a|{'|'.join(NUMBER_WORDS)}) (day|week)s?\b(?! of)",
        lambda found, today: f"on {_ahead(found[1], found[2], today)}",
    ),
    (
        r"(?<!the )\b(next|this|last) week\b",
        lambda found, today: f"in the week of {_monday(today, SHIFTS[found[1]])}",
    ),
    (
        r"(?<!the )\b(next|this|last) month\b",
        lambda found, today: f"in {_month(today, SHIFTS[found[1]]):%Y-%m}",
    ),
    (r"(?<!the )\b(next|this|last) year\b", lambda found, today: f"in {today.year + SHIFTS[found[1]]}"),
    (
        r"\b(by|until|from|before|after|of|for) (?:on|in) (?=\d{4}|the week of)",
        lambda found, today: f"{found[1]} ",
    ),
    (
        r"(?<![今以之然])(大后天|[后明今昨前]天)",
        lambda found, today: _zh(today + timedelta(days=DAYS[found[1]])),
    ),
    (
        r"(?<![每逢线晚早])(下下|[下本这上])个?(?:周|星期|礼拜)([一二三四五六日天])",
        lambda found, today: _zh(_chinese_weekday(found, today)),
    ),
    (
        r"(?<![每逢个])()(?:周|星期|礼拜)([一二三四五六日天])(?=前|之前|截止|交)",
        lambda found, today: _zh(_chinese_weekday(found, today)),
    ),
    (
        r"(\d{1,3}|[二两三四五六七八九]?十[一二三四五六七八九]?|[一二两三四五六七八九])个?(天|周|星期)[之以]?后",
        lambda found, today: _zh(_ahead(found[1], found[2], today)),
    ),
    (
        r"(?<![每线])([下本这上])个?(?:周|星期)(?!期|报|刊)",
        lambda found, today: f"{_zh(_monday(today, SHIFTS[found[1]]))}那周",
    ),
    (
        r"([下这上])个月|([下本])月",
        lambda found, today: _zh(_month(today, SHIFTS[found[1] or found[2]]))[:-2],
    ),
    (r"(?<![过失说])([明今去])年", lambda found, today: f"{today.year + SHIFTS[found[1]]}年"),
]


def made_absolute(text: str, *, today: date) -> str:
    """With a date for each "tomorrow" or "下周五" that is not in quotation marks."""
    parts = QUOTED.split(text)
    for pattern, resolve in RELATIVE:
        parts[::2] = [re.sub(pattern, lambda found: resolve(found, today), part) for part in parts[::2]]  # noqa: B023
    return "".join(parts)


MONTH = rf"(?P<month>{'|'.join(MONTHS)})(r?uary|ch|il|[ey]|ust|t|t?ember|ober)?\b"
ABSOLUTE = [
    r"(?P<year>\d{4})-(?P<month>\d\d)-(?P<day>\d\d)",
    r"((?P<year>\d{4})年)?(?P<month>\d\d?)月(?P<day>\d\d?)[日号]",
    rf"\b(?P<day>\d\d?)(st|nd|rd|th)? (of )?{MONTH},?( (?P<year>\d{{4}}))?",
    rf"\b{MONTH} (?P<day>\d\d?)(st|nd|rd|th)?\b,?( (?P<year>\d{{4}}))?",
]


def last_date(text: str, *, said_on: date) -> date | None:
    """The latest date in the text that still lay ahead when it was said. Without a year, it is the next such day."""
    days = []
    for found in (found for pattern in ABSOLUTE for found in re.finditer(pattern, text.casefold())):
        month = int(found["month"]) if found["month"].isdigit() else MONTHS.index(found["month"]) + 1
        year = found["year"] or said_on.year + ((month, int(found["day"])) < (said_on.month, said_on.day))
        with suppress(ValueError):
            days.append(date(int(year), month, int(found["day"])))
    return max((day for day in days if day >= said_on), default=None)
