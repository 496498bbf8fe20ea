"""Dates in memories. Code works them out: a model does not know when, or where, a thing was said."""

import re
from collections.abc import Callable
from contextlib import suppress
from datetime import date, timedelta
from functools import partial

from memory.small_model.terms import NUMBER_WORDS, chinese_number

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
QUOTED = re.compile(r'("[^"]*"|“[^”]*”|《[^》]*》|「[^」]*」|‘[^’]*’|(?<!\w)\x27[^\x27]*\x27)')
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


def _span(count: str, unit: str) -> timedelta:
    return timedelta(days=_number(count) * (1 if unit in ("day", "天") else 7))


def _number(count: str) -> int:
    if count.isascii():
        return int(count) if count.isdigit() else NUMBER_WORDS.index("one" if count == "a" else count)
    return chinese_number(count)


def _ahead(count: str, unit: str, today: date) -> str:
    return (
        f"in {_month(today, _number(count)):%Y-%m}" if unit == "month" else f"on {today + _span(count, unit)}"
    )


def _zh(day: date) -> str:
    return f"{day.year}年{day.month}月{day.day}日"


def _shift(found: Found) -> int:
    return SHIFTS[found[1].lower()]


# Each is guarded against the longer words and phrases in which it means something else.
NOT_A_NOUN = r"(?i)(?<!\bthe )(?<!\bher )(?<!\bhis )(?<!\bmy )(?<!\bour )(?<!\btheir )(?<!\bof )\b"
EVENT = r"(?:due|deadline|launch\w*|publish\w*|release\w*|out|starts?|opens?|ends?|ships?|meet\w*|is|are)"
CHINESE_EVENT = "(?=之?前|截|交|发布|上线|出版|开[会始课]|见面|提交|推送)"
RELATIVE: list[tuple[str, Callable[[Found, date], str]]] = [
    (
        # Capitalised within a sentence, it is part of a name.
        r"(?<!word )(?<!(?<!as) of )\b((?:^[TY]|[ty])(?:he day after tomorrow|omorrow|onight|oday|esterday))\b(?!['’])",
        lambda found, today: f"on {today + timedelta(days=DAYS[found[1].lower()])}",
    ),
    (rf"{NOT_A_NOUN}(?:on )?(next|this|last|by|until|due on|due) ({WEEKDAY})\b", _english_weekday),
    (
        rf"\b({EVENT}) in (\d{{1,3}}|a|{'|'.join(NUMBER_WORDS)}) (day|week|month)s?\b(?! of)",
        lambda found, today: f"{found[1]} {_ahead(found[2], found[3], today)}",
    ),
    (
        rf"{NOT_A_NOUN}(next|this|last) week\b(?!['’])",
        lambda found, today: f"in the week of {_monday(today, _shift(found))}",
    ),
    (
        rf"{NOT_A_NOUN}(next|this|last) month\b(?!['’])",
        lambda found, today: f"in {_month(today, _shift(found)):%Y-%m}",
    ),
    (
        rf"{NOT_A_NOUN}(next|this|last) year\b(?!['’])",
        lambda found, today: f"in {today.year + _shift(found)}",
    ),
    (
        r"(?i)(^|\b(?:by|until|from|before|after|of|for|starting) )(?:on|in) (?=\d{4}-|the week of)",
        lambda found, today: found[1],
    ),
    (
        r"(大后天|(?<![说注聪证表声发文写标光透简查])明天|(?<![如至当现古])今天|昨天|(?<![目之以从面眼提])前天"
        r"|(?<![今以之然最前背])后天(?!的|失|性|培|努|形))",
        lambda found, today: _zh(today + timedelta(days=DAYS[found[1]])),
    ),
    (
        r"(?<![一线晚早])(下下|[下本这上])个?(?:周|星期|礼拜)([一二三四五六日天])",
        lambda found, today: _zh(_chinese_weekday(found, today)),
    ),
    (
        rf"(?<!个)()(?:周|星期|礼拜)([一二三四五六日天]){CHINESE_EVENT}",
        lambda found, today: _zh(_chinese_weekday(found, today)),
    ),
    (
        rf"(\d{{1,3}}|[二两三四五六七八九]?十[一二三四五六七八九]?|[一二两三四五六七八九])个?(天|周|星期)[之以]?后{CHINESE_EVENT}",
        lambda found, today: _zh(today + _span(found[1], found[2])),
    ),
    (
        r"(?<![一以如线基文])([下本这上])个?(?:周|星期)(?![期报刊边围到末])",
        lambda found, today: f"{_zh(_monday(today, _shift(found)))}那周",
    ),
    (
        r"(?<![一以如线基文])(下|[这上](?=个)|本)个?月(?![度亮报刊])",
        lambda found, today: _zh(_month(today, _shift(found)))[:-2],
    ),
    (
        rf"(?<![\d一二三四五六七八九十])月底{CHINESE_EVENT}",
        lambda found, today: _zh(_month(today, 1) - timedelta(days=1)),
    ),
    (
        r"(?<![过失说注聪证表写标如至当现])([明今去])年(?![轻份龄代级])",
        lambda found, today: f"{today.year + _shift(found)}年",
    ),
]
RECURS = re.compile(r"\b(every|each|always|never)\b|每|总是", re.IGNORECASE)
BOUNDARY = re.compile(r"(\b(from|until|starting|as of) |[从到])$", re.IGNORECASE)


def made_absolute(text: str, *, today: date) -> str:
    """With a date for each "tomorrow" or "下周五" that is not quoted. In a recurring rule, only for its start or end."""
    recurs, parts = RECURS.search(text), QUOTED.split(text)

    def resolved(resolve: Callable[[Found, date], str], found: Found) -> str:
        is_boundary = BOUNDARY.search(found.string[: found.start()]) or BOUNDARY.search(found[0][:6])
        return (
            resolve(found, today)
            if is_boundary or not recurs or re.search(r"\b(on|in) $", found[0])
            else found[0]
        )

    for pattern, resolve in RELATIVE:
        parts[::2] = [re.sub(pattern, partial(resolved, resolve), part) for part in parts[::2]]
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
    for found in (
        found
        for pattern in ABSOLUTE
        for found in re.finditer(pattern, re.sub(r"\bmay\b", "", text).casefold())
    ):
        month = int(found["month"]) if found["month"].isdigit() else MONTHS.index(found["month"]) + 1
        year = found["year"] or said_on.year + ((month, int(found["day"])) < (said_on.month, said_on.day))
        with suppress(ValueError):
            days.append(date(int(year), month, int(found["day"])))
    return max((day for day in days if day >= said_on), default=None)
