"""Text as it enters the product."""

import re
from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any

from django.utils.text import capfirst
from django.utils.translation import gettext as _

from cocreate.errors import Refusal

if TYPE_CHECKING:
    from django.db.models import Model

UNSTORABLE = re.compile("[\x00\ud800-\udfff]")
MULTI_BYTE = ["gb18030", "big5hkscs", "cp932", "euc_jp", "iso2022_jp", "cp949"]
# Those of the web. Given all that it knows, chardet takes ordinary Western text for a rare one.
ENCODINGS = [
    *("utf-8", "utf-8-sig", "utf-16", *MULTI_BYTE, "koi8-r", "koi8-u"),
    *(f"cp{number}" for number in [866, 874, *range(1250, 1259)]),
    *(f"iso8859-{number}" for number in (2, 5, 6, 7, 8)),
]


def decode(data: bytes, among: Sequence[str] = ENCODINGS) -> str:
    """Raises UnicodeError if it is text in none of these encodings."""
    # Here, since most starts decode nothing.
    import chardet

    found = chardet.detect(
        data, max_bytes=len(data) + 1, include_encodings=among, no_match_encoding=among[0], compat_names=False
    )
    return data.decode(found["encoding"] or among[0])


def with_lf(text: str) -> str:
    return text.replace("\r\n", "\n").replace("\r", "\n")


def storable(text: str) -> str:
    """For text from a model or a site, which is cleaned where a user's would be refused."""
    return with_lf(UNSTORABLE.sub("", text)).strip()


def clean_text(text: str, *, what: str, limit: int) -> str:
    """The text with LF line ends and otherwise unchanged, or a refusal that names `what`."""
    if found := UNSTORABLE.search(text):
        raise Refusal(
            _("%(what)s holds a character that cannot be stored (U+%(code)04X).")
            % {"what": what, "code": ord(found[0])}
        )
    text = with_lf(text)
    if len(text) > limit:
        raise Refusal(
            _("%(what)s has %(length)d characters; the limit is %(limit)d.")
            % {"what": what, "length": len(text), "limit": limit}
        )
    return text


def clean_line(text: str, *, what: str, limit: int) -> str:
    """One line that is not blank, such as a name."""
    line = clean_text(" ".join(text.split()), what=what, limit=limit)
    if not line:
        raise Refusal(_("%(what)s is empty.") % {"what": what})
    return line


def set_texts(row: "Model", **texts: str | None) -> None:
    """Set a row's text fields, each cleaned as its definition asks. None leaves one as it is."""
    for name, text in texts.items():
        field: Any = row._meta.get_field(name)
        if text is not None:
            one_line = field.get_internal_type() == "CharField"
            text = " ".join(text.split()) if one_line else text.strip()
            what = capfirst(field.verbose_name)
            if not (text or field.blank):
                raise Refusal(_("%(what)s is empty.") % {"what": what})
            setattr(row, name, clean_text(text, what=what, limit=field.max_length))


def join_sentences(*sentences: str) -> str:
    """With a space between them, except after Chinese punctuation, which brings its own."""
    return "".join(each if each[-1] in "。！？：；）" else f"{each} " for each in sentences if each).strip()


def describe_errors(errors: Iterable[Mapping[str, Any]]) -> str:
    """Pydantic's validation errors as one line."""
    return "; ".join(
        ": ".join(
            filter(None, [".".join(map(str, error["loc"])), error["msg"].removeprefix("Value error, ")])
        )
        for error in errors
    )
