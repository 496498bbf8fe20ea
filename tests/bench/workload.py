"""The sizes and requests that are measured."""

PARAGRAPH = "The tide was out, and the boats lay on their sides in the mud, waiting for the evening. " * 4
USUAL = {"memories": 300, "documents": 50, "turns": 200, "versions": 100}
TENFOLD = {name: 10 * size for name, size in USUAL.items()}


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
