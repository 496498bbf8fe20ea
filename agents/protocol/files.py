"""Open Canvas's files, which travel inside JSON."""

import base64

from django.utils.translation import gettext as _

from agents.protocol.wire import Body
from cocreate.documents.files.importing import CONVERTED
from cocreate.documents.files.names import split_name
from cocreate.documents.files.uploads import Upload


class ContextDocument(Body):
    name: str
    # A media type, with `data` in base64. The bare word "text" says that `data` is the text itself.
    type: str
    data: str

    def upload(self) -> Upload:
        """Its name ends as its type says, since the import goes by the name."""
        name, extension = self.name, split_name(self.name)[1]
        if self.type == "application/pdf" and extension != ".pdf":
            name += ".pdf"
        elif self.type.startswith("text") and extension in CONVERTED:
            name += ".txt"
        return Upload(name, self.content())

    def content(self) -> bytes:
        if self.type == "text":
            return self.data.encode()
        try:
            return base64.b64decode("".join(self.data.rpartition("base64,")[2].split()), validate=True)
        except ValueError as error:
            refusal = _("The data of “%(name)s” is not base64. For plain text, give the type “text”.")
            raise Upload(self.name, b"").refusal(refusal) from error
