"""Why the model could not start. A cause crosses from a child process as data, and is worded when read."""

import errno
from enum import StrEnum, auto
from pathlib import Path


class Cause(StrEnum):
    NO_ENGINE = auto()
    MISSING_LIBRARY = auto()
    BAD_SOURCE = auto()
    NO_SUCH_FILE = auto()
    NOT_GGUF = auto()
    NO_NETWORK = auto()
    HUB_REFUSED = auto()
    HUB_BUSY = auto()
    NOT_ON_HUB = auto()
    DAMAGED_DOWNLOAD = auto()
    DISK_FULL = auto()
    FILE_ERROR = auto()
    CANNOT_CONVERT = auto()
    CANNOT_LOAD = auto()
    CRASHED = auto()


class Failure(Exception):
    def __init__(self, cause: Cause, detail: object = "") -> None:
        super().__init__(cause, detail)
        self.cause = cause
        self.detail = str(detail)

    @classmethod
    def of_disk(cls, error: OSError, folder: Path) -> "Failure":
        full = error.errno in (errno.ENOSPC, errno.EDQUOT)
        return cls(Cause.DISK_FULL, folder) if full else cls(Cause.FILE_ERROR, error)

    def sentence(self) -> str:
        """In the language of the calling thread, which is the reader's only inside a request."""
        # Child processes raise these too, and have no other use for Django.
        from django.utils.translation import gettext as _

        sentences = {
            Cause.NO_ENGINE: _(
                "The built-in model cannot run here. Its engine, xllamacpp, is installed only on the kinds of computer "
                "that it has a ready build for. Choose another model."
            ),
            Cause.MISSING_LIBRARY: _(
                "The built-in model needs a library that could not be loaded (%(detail)s)."
            ),
            Cause.BAD_SOURCE: _(
                "Name a GGUF file as owner/repository/file.gguf, by its huggingface.co address, "
                "or by its full path on this computer."
            ),
            Cause.NO_SUCH_FILE: _("There is no file at %(detail)s."),
            Cause.NOT_GGUF: _("%(detail)s is not a GGUF file."),
            Cause.NO_NETWORK: _("The model hub could not be reached; check the network and try again."),
            Cause.HUB_REFUSED: _(
                "The model hub refused %(detail)s; check the name, or set HF_TOKEN if it is private."
            ),
            Cause.HUB_BUSY: _("The model hub answered with error %(detail)s; try again later."),
            Cause.NOT_ON_HUB: _("The model hub has no file %(detail)s."),
            Cause.DAMAGED_DOWNLOAD: _("%(detail)s was damaged on the way; try again to download it afresh."),
            Cause.DISK_FULL: _("The disk that holds %(detail)s is too full for the model."),
            Cause.FILE_ERROR: _("A file could not be read or written (%(detail)s)."),
            Cause.CANNOT_CONVERT: _("The model's weights could not be converted; see %(detail)s."),
            Cause.CANNOT_LOAD: _(
                "The model could not be loaded, as it is damaged, unsupported or too large; see %(detail)s."
            ),
            Cause.CRASHED: _("The model's process stopped unexpectedly; see %(detail)s."),
        }
        return sentences[self.cause] % {"detail": self.detail}
