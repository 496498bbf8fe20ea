"""The sizes and requests that are measured."""

PARAGRAPH = "The tide was out, and the boats lay on their sides in the mud, waiting for the evening. " * 4
USUAL = {"memories": 300, "documents": 50, "turns": 200, "versions": 100}
TENFOLD = {name: 10 * size for name, size in USUAL.items()}
LONG_MESSAGES = {
    "English": "In scene %d the tide was out, and the boats lay in the mud.\n",
    "English on one line": "In scene %d the tide was out, and the boats lay in the mud. ",
    "Chinese": "第%d场，潮水退了，船侧躺在泥里。\n",
    "Chinese on one line": "第%d场，潮水退了，船侧躺在泥里。",
}


def long_message(kind, length):
    return "".join(LONG_MESSAGES[kind] % number for number in range(length // 10))[:length]


def studio_requests(project_id, document_id):
    """What a browser asks for to open the studio on a document, static files aside."""
    project = f"/projects/{project_id}"
    return [
        project,
        f"{project}/documents",
        f"{project}/thread?mode=assistant",
        f"{project}/conversation?mode=assistant",
        f"/api/v1/documents/{document_id}",
        f"/documents/{document_id}/plan",
    ]
