"""Small Word files, made from the XML of their bodies."""

from io import BytesIO
from zipfile import ZIP_DEFLATED, ZipFile

OFFICE = "http://schemas.openxmlformats.org/officeDocument/2006"
NAMESPACES = " ".join(
    f'xmlns:{prefix}="{address}"'
    for prefix, address in {
        "w": "http://schemas.openxmlformats.org/wordprocessingml/2006/main",
        "w14": "http://schemas.microsoft.com/office/word/2010/wordml",
        "w15": "http://schemas.microsoft.com/office/word/2012/wordml",
        "r": f"{OFFICE}/relationships",
        "m": f"{OFFICE}/math",
        "a": "http://schemas.openxmlformats.org/drawingml/2006/main",
        "mc": "http://schemas.openxmlformats.org/markup-compatibility/2006",
        "v": "urn:schemas-microsoft-com:vml",
    }.items()
)
ROOTS = {"commentsExtended": "w15:commentsEx"}


def zipped(members):
    output = BytesIO()
    with ZipFile(output, "w", ZIP_DEFLATED) as archive:
        for name, data in members.items():
            archive.writestr(name, data)
    return output.getvalue()


def members_of(data):
    with ZipFile(BytesIO(data)) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def word_file(body, *, related=(), files=None, **parts):
    """`related` has the id, kind and target of each relationship. `parts` has the content of styles and the like."""
    relationships = "".join(
        f'<Relationship Id="{key}" Type="{OFFICE}/relationships/{kind}" Target="{target}"'
        + (' TargetMode="External"/>' if ":" in target else "/>")
        for key, kind, target in related
    )
    members = {"word/_rels/document.xml.rels": f"<Relationships>{relationships}</Relationships>"}
    for name, content in {"document": f"<w:body>{body}</w:body>", **parts}.items():
        root = ROOTS.get(name, f"w:{name}")
        members[f"word/{name}.xml"] = f"<{root} {NAMESPACES}>{content}</{root}>"
    return zipped(members | (files or {}))


def r(text, properties=""):
    return f'<w:r><w:rPr>{properties}</w:rPr><w:t xml:space="preserve">{text}</w:t></w:r>'


def p(*content, style="", number=None, properties=""):
    """`number` is a list's id and a level."""
    properties += style and f'<w:pStyle w:val="{style}"/>'
    if number:
        properties += f'<w:numPr><w:ilvl w:val="{number[1]}"/><w:numId w:val="{number[0]}"/></w:numPr>'
    runs = "".join(each if each.startswith("<") else r(each) for each in content)
    return f"<w:p><w:pPr>{properties}</w:pPr>{runs}</w:p>"


def table(*rows):
    def cell(content):
        return f"<w:tc>{content if content.startswith('<') else p(content)}</w:tc>"

    lines = ("".join(each if each.startswith("<w:trPr") else cell(each) for each in row) for row in rows)
    grid = '<w:gridCol w:w="2000"/>' * len(rows[0])
    return f"<w:tbl><w:tblGrid>{grid}</w:tblGrid>{''.join(f'<w:tr>{line}</w:tr>' for line in lines)}</w:tbl>"


def levels(key, *rules, indent=0):
    def level(number, format, text, more=""):
        return (
            f'<w:lvl w:ilvl="{number}">{more}<w:numFmt w:val="{format}"/><w:lvlText w:val="{text}"/>'
            f'<w:pPr><w:ind w:left="{indent + 360 * (number + 1)}"/></w:pPr></w:lvl>'
        )

    inside = "".join(level(number, *rule) for number, rule in enumerate(rules))
    return f'<w:abstractNum w:abstractNumId="{key}">{inside}</w:abstractNum>{list_of(key, key)}'


def list_of(key, definition, override=""):
    return f'<w:num w:numId="{key}"><w:abstractNumId w:val="{definition}"/>{override}</w:num>'


def signed(author="Ida"):
    return f'w:id="1" w:author="{author}" w:date="2020-05-04T10:00:00Z"'


def added(text, author="Ida", properties=""):
    return f"<w:ins {signed(author)}>{text if text.startswith('<') else r(text, properties)}</w:ins>"


def struck(text, author="Ida"):
    return f'<w:del {signed(author)}><w:r><w:delText xml:space="preserve">{text}</w:delText></w:r></w:del>'


def commented(key, content):
    return (
        f'<w:commentRangeStart w:id="{key}"/>{content}<w:commentRangeEnd w:id="{key}"/>'
        f'<w:r><w:commentReference w:id="{key}"/></w:r>'
    )


def comment(key, text, author="Ida"):
    return f'<w:comment w:id="{key}" w:author="{author}"><w:p w14:paraId="A{key}">{r(text)}</w:p></w:comment>'


def edited(data, *replacements, part="word/document.xml"):
    """Each replacement has words of one run, and what takes their place: words, or XML that stands between runs."""
    members = members_of(data)
    xml = members[part].decode()
    for old, new in replacements:
        assert xml.count(old) == 1, old
        xml = xml.replace(old, f'</w:t></w:r>{new}<w:r><w:t xml:space="preserve">' if "<" in new else new)
    return zipped(members | {part: xml})
