"""Text as it enters the product."""

import re
from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Any

import webencodings
from django.utils.text import capfirst
from django.utils.translation import gettext as _

from cocreate.errors import Refusal

if TYPE_CHECKING:
    from django.db.models import Model

UNSTORABLE = re.compile("[\x00\ud800-\udfff]")
UNICODE = ["utf-8", "utf-8-sig", "utf-16"]
MULTI_BYTE = ["gb18030", "big5hkscs", "cp932", "euc_jp", "iso2022_jp", "cp949"]
# Those of the web. Given all that it knows, the detector takes ordinary Western text for a rare one.
SINGLE_BYTE = [
    *(f"cp{number}" for number in [866, 874, *range(1250, 1259)]),
    *(f"iso8859-{number}" for number in (2, 5, 6, 7, 8)),
    "koi8-r",
    "koi8-u",
]


def decode(data: bytes, declared: str = "") -> str:
    """`declared` is the charset that came with it, which narrows what the detector may find."""
    # Here, since most starts decode nothing.
    import chardet

    codec = _codec_for(declared)
    # Many servers declare UTF-8 or ISO-8859-1 whatever they send.
    others = {"utf-8": MULTI_BYTE + SINGLE_BYTE, "cp1252": MULTI_BYTE}.get(codec, [])
    found = chardet.detect(
        data,
        max_bytes=len(data) + 1,
        include_encodings=[*UNICODE, codec, *others],
        no_match_encoding=codec,
        compat_names=False,
    )
    return data.decode(found["encoding"] or codec)


def decode_html(data: bytes, declared: str) -> str:
    """A page's author has seen it in a browser, which believes these charsets and passes over a damaged byte."""
    encoding = webencodings.lookup(declared)
    if encoding and encoding.codec_info.name in ("utf-8", "gbk", *MULTI_BYTE):
        text: str = webencodings.decode(data, "gb18030" if encoding.name == "gbk" else encoding)[0]
        return text
    return decode(data, declared)


def _codec_for(charset: str) -> str:
    """As a browser understands the name."""
    encoding = webencodings.lookup(charset)
    if not encoding or encoding.name in ("replacement", "x-user-defined"):
        return "utf-8"
    codec: str = encoding.codec_info.name
    return codec


def with_lf(text: str) -> str:
    return text.replace("\r\n", "\n").replace("\r", "\n")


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


def is_chinese(text: str) -> bool:
    """Whether it has more Chinese characters than Latin words."""
    return len(re.findall(r"[\u3400-\u9fff]", text)) > len(re.findall("[A-Za-z]+", text))
