"""A Word file as plain HTML."""

from io import BytesIO
from zipfile import BadZipFile, ZipFile

import mammoth
from django.utils.translation import gettext as _

from cocreate.documents.files.uploads import MAX_BYTES, MAX_MEGABYTES, TooLarge, Upload, too_many_tags

MOST_TAGS = 600_000
# The names that Word, LibreOffice and pandoc give to styles which mammoth does not know.
PARAGRAPH_STYLES = {
    "h1:fresh": ["Title"],
    "blockquote > p:fresh": ["Quote", "Intense Quote", "Block Text", "Quotations", "Block Quotation"],
    "pre:separator('\\n')": ["Source Code", "Preformatted Text", "HTML Preformatted", "Code"],
}
RUN_STYLES = {
    "em": ["Emphasis", "Subtle Emphasis", "Intense Emphasis"],
    "strong": ["Strong Emphasis"],
    "code": ["Verbatim Char", "Source Text", "Source_Text", "HTML Code"],
}
STYLE_MAP = "\n".join(
    f"{element}[style-name='{name}'] => {html}"
    for element, styles in (("p", PARAGRAPH_STYLES), ("r", RUN_STYLES))
    for html, names in styles.items()
    for name in names
)


def docx_to_html(upload: Upload) -> str:
    try:
        _check_size(upload)
        html: str = mammoth.convert_to_html(
            BytesIO(upload.data),
            style_map=STYLE_MAP,
            include_embedded_style_map=False,
            external_file_access=False,
        ).value
    except TooLarge:
        raise
    # Mammoth has no error of its own: a bad file raises whatever zip, XML or a look-up raised.
    except Exception as error:
        raise upload.damaged() from error
    return html


def _check_size(upload: Upload) -> None:
    with ZipFile(BytesIO(upload.data)) as archive:
        members = archive.infolist()
        if sum(member.file_size for member in members) > MAX_BYTES:
            raise TooLarge(
                _("“%(name)s” is larger than %(limit)d MB when unpacked.")
                % {"name": upload.name, "limit": MAX_MEGABYTES}
            )
        tags = 0
        for member in members:
            # One byte more shows a member that understates its size, which mammoth would unpack whole.
            stated, member.file_size = member.file_size, member.file_size + 1
            with archive.open(member) as file:
                data = file.read(stated + 1)
            if len(data) > stated:
                raise BadZipFile(member.filename)
            tags += data.count(b"<")
        if tags > MOST_TAGS:
            raise too_many_tags(f"“{upload.name}”", MOST_TAGS)
