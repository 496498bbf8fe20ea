"""Past a limit comes a quick refusal, from a server whose memory and processor time are capped."""

import json
import struct
from io import BytesIO
from zipfile import ZIP_DEFLATED, ZipFile

import psutil
import pytest
from websockets.exceptions import ConnectionClosed

from tests.clients import received

MEGABYTE = 1024 * 1024
MOST_MEMORY, MOST_SECONDS = 600 * MEGABYTE, 30


def docx(content, *, stated=None):
    file = BytesIO()
    with ZipFile(file, "w", ZIP_DEFLATED, compresslevel=1) as archive:
        archive.writestr("word/document.xml", content)
    size = struct.pack("<I", len(content))
    return file.getvalue().replace(size, struct.pack("<I", stated or len(content)))


@pytest.mark.skipif(not psutil.LINUX, reason="only Linux can cap another process")
def test_what_is_too_large_or_too_deep_is_refused_and_the_server_goes_on(installation):
    server = installation.serve()
    api = installation.api(server)
    project, process = api.project(), psutil.Process(server.process.pid)
    table = project.add_document("Table", ("|a" * 500 + "|\n" + "|-" * 500 + "|\n" + "|\n" * 100 + "\n") * 50)
    marks = project.add_document("Marks", "[" * 2_000_000)
    process.rlimit(psutil.RLIMIT_DATA, (process.memory_info().data + MOST_MEMORY,) * 2)
    process.rlimit(psutil.RLIMIT_CPU, (int(sum(process.cpu_times()[:2])) + MOST_SECONDS,) * 2)

    def post(route, **request):
        return api.post(f"{project.path}/{route}", **request)

    def upload(name, data, route="documents/import"):
        return post(route, files={"file": (name, data)})

    answers = [
        ("larger than 16 MB", post("documents", content=(b"x" * MEGABYTE for _ in range(100)))),
        ("larger than 16 MB", upload("a.txt", b"x" * 21 * MEGABYTE)),
        ("“a.txt” is larger", upload("a.txt", b"x" * 17 * MEGABYTE)),
        ("the limit is 2000000", post("documents", json={"name": "x", "text": "x" * 2_000_001})),
        ("the limit is 200000", post("chat", json={"message": "x" * 200_001})),
        ("64 levels", post("documents", content=b"[" * 10_000_000)),
        ("50000 values", post("documents", content=b'{"builds_on": [' + b"1," * 7_000_000 + b"1]}")),
        ("1,000 fields", api.get(f"{project.path}/export?" + "a&" * 1001)),
        ("null character", api.get(f"{project.path}/search?q=%00")),
        ("when unpacked", upload("a.docx", docx(b" " * 17 * MEGABYTE))),
        ("damaged", upload("a.docx", docx(b" " * 17 * MEGABYTE, stated=100))),
        ("600000 tags", upload("a.docx", docx(b"<w:p/>" * 2_000_000))),
        ("200000 tags", upload("a.html", b"<b>x</b>" * 1_000_000)),
        ("nested too deeply", upload("a.html", b"<div>" * 190_000)),
        ("20000 lines", upload("a.md", b"- a\n" * 400_000, "memories/import")),
        ("table cells", api.get(f"/documents/{table['id']}/export?format=docx")),
        ("lines, marks", api.get(f"/documents/{marks['id']}/export?format=html")),
    ]
    for reason, answer in answers:
        assert answer.is_client_error and reason in answer.json()["detail"], (reason, answer.text[:200])
    with project.socket() as socket:
        socket.send("[" * 100_000)
        assert "64 levels" in next(received(socket))["message"]
        with pytest.raises(ConnectionClosed):
            socket.send(json.dumps({"type": "chat", "message": "x" * 2 * MEGABYTE}))
            socket.recv(30)
    assert list(project.documents()) == ["Table", "Marks"]
