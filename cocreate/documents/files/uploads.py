"""An uploaded file, and refusals that name it."""

from typing import NamedTuple

from django.core.files import File
from django.utils.translation import gettext as _

from cocreate.errors import Refusal
from cocreate.text.plain import decode

MEGABYTE = 1024 * 1024
MAX_MEGABYTES = 16
MAX_BYTES = MAX_MEGABYTES * MEGABYTE


class TooLarge(Refusal):
    status = 413


def too_many_tags(what: str, most: int) -> TooLarge:
    """Parsed, each takes far more memory than its few bytes."""
    message = _("%(what)s has more than %(most)d tags of formatting. Bring it in several parts.")
    return TooLarge(message % {"what": what, "most": most})


class Upload(NamedTuple):
    name: str
    data: bytes

    def refusal(self, message: str, **values: object) -> Refusal:
        return Refusal(message % {"name": self.name, **values})

    def text(self) -> str:
        try:
            text = decode(self.data)
        except UnicodeError as error:
            raise self.refusal(_("“%(name)s” is not text, or its encoding is damaged.")) from error
        if "\x00" in text:
            raise self.refusal(
                _("“%(name)s” is not text: it holds null bytes. If it should be text, save it as UTF-8.")
            )
        return text

    def locked(self) -> Refusal:
        return self.refusal(
            _("“%(name)s” is locked with a password. Save a copy without one and import that.")
        )

    def damaged(self) -> Refusal:
        return self.refusal(_("“%(name)s” is damaged, or is not the kind of file that its name says."))


def require_size(name: str, size: int) -> None:
    if size > MAX_BYTES:
        raise TooLarge(_("“%(name)s” is larger than %(limit)d MB.") % {"name": name, "limit": MAX_MEGABYTES})


def read_upload(file: "File[bytes]") -> Upload:
    upload = Upload(file.name or "", file.read(MAX_BYTES + 1))
    require_size(upload.name, len(upload.data))
    if not upload.data:
        raise upload.refusal(_("“%(name)s” is empty."))
    return upload
