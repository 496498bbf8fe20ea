import logging
import re
from datetime import timedelta
from io import BytesIO
from zipfile import ZipFile

from django.utils import timezone

from cocreate.config.logs import FullFormatter
from cocreate.links import rendering
from cocreate.links.models import Link
from tests.citations.conftest import import_sample
from tests.links.conftest import make_link
from tests.teams.conftest import editor, join, member  # noqa: F401
from tests.teams.stock import PICTURE
from tests.teams.test_comments import comment


def add_image(project):
    return project.api.post(f"{project.path}/images", files={"file": ("a.png", PICTURE)}).json()


def test_the_page_shows_one_document_and_nothing_else_of_the_project(project, visitor, monkeypatch):
    shown, unused, foreign = add_image(project), add_image(project), add_image(project.api.project("Other"))
    import_sample(project, "zotero.bib")
    project.add_document("SECRET plan", "SECRET")
    project.remember("SECRET memory")
    text = (
        f"---\nnote: SECRET ![]({unused['url']})\n---\nWe walked out far.[^a] $x^2$ [@doe_tides_2020] <script>\n\n"
        f"![buoy]({shown['url']}) ![]({foreign['url']}) ![web](https://example.org/a.png) `![]({unused['url']})`\n\n"
        "[next](SECRET%20plan.md)\n\n```mermaid\nflowchart LR\n  A --> B\n```\n\n[^a]: A note."
    )
    document = project.add_document("Essay", "SECRET first version", brief="SECRET brief")
    document = project.save(document, text)
    comment(project, document, "SECRET remark")
    project.api.ok("POST", f"/documents/{document['id']}/suggestions", start=0, old="far", new="SECRET")
    url = make_link(project, document, "read")["url"]

    response = visitor.get(url)
    assert not re.search(f"SECRET|Newsletter|ada\\b|{project.id}|{document['id']}|<script>", response.text)
    for part in ("<h1>Essay", "<tex-math>x^2", "<mermaid-diagram signature", 'id="note-1"', "References"):
        assert part in response.text
    assert response.text.count('"summary"') == 1 and not response.cookies
    assert "noindex" in response.headers["X-Robots-Tag"] and "no-store" in response.headers["Cache-Control"]
    assert response.headers["Referrer-Policy"] == "no-referrer"
    assert re.findall('<img src="[^"]*?([^/"]*)"', response.text) == [shown["id"], foreign["id"]]
    assert 'lang="zh-hans"' in visitor.get(f"{url}?language=zh-hans", follow_redirects=True).text[:50]

    with monkeypatch.context() as patch:
        patch.delattr(rendering, "render")
        picture = visitor.get(f"{url}/images/{shown['id']}")
        assert picture.content == PICTURE
        assert visitor.get(picture.url, headers={"If-None-Match": picture.headers["ETag"]}).status_code == 304
        for other in (unused, foreign):
            assert visitor.get(f"{url}/images/{other['id']}").status_code == 404
        assert visitor.get(url).is_success
    assert visitor.post(f"{url}/contributions", json={}).status_code == 403

    project.save(document, "Now this.")
    assert "Now this." in visitor.get(url).text and visitor.get(picture.url).status_code == 404
    code = project.add_document("Page", "<b>*a*</b>", kind="code", language="html")
    assert "&lt;b&gt;*a*&lt;/b&gt;" in visitor.get(make_link(project, code)["url"]).text


def test_each_way_in_which_a_link_stops_working(project, editor, visitor, client, owner):  # noqa: F811
    api, document = project.api, project.add_document("Essay", f"![]({(image := add_image(project))['url']})")
    path, link = f"/documents/{document['id']}", make_link(project, document)
    assert api.items(f"{path}/links") == [link]

    def is_open():
        url = link["url"]
        reads = {visitor.get(each).status_code for each in (url, f"{url}/images/{image['id']}")}
        writes = [visitor.post(f"{url}/contributions"), visitor.delete(f"{url}/contributions/{image['id']}")]
        assert (reads, [each.status_code for each in writes]) in [({200}, [422, 404]), ({404}, [404, 404])]
        return reads == {200}

    for method, route in (
        ("POST", f"{path}/links"),
        ("GET", f"{path}/links"),
        ("DELETE", f"/links/{link['id']}"),
    ):
        assert "Only an owner" in editor.api.refusal(method, route, role="read")
    assert "expired" in api.refusal("POST", f"{path}/links", role="read", expires_at="2020-01-01T00:00")

    assert is_open()
    api.ok("DELETE", path)
    assert not is_open()
    api.ok("PATCH", path, binned=False)
    api.ok("PATCH", project.path, status="binned")
    assert not is_open()
    api.ok("PATCH", project.path, status="active")

    client.force_login(owner)
    switch = client.get("/admin/links/linksettings/").url
    client.post(switch, {})
    assert not is_open() and "turned links" in api.refusal("POST", f"{path}/links", role="read")
    client.post(switch, {"allowed": "on"})
    assert is_open()
    secret = link["url"].rpartition("/")[2]
    assert secret not in client.get(f"/admin/links/link/{link['id']}/change/").text

    api.ok("DELETE", f"/links/{link['id']}")
    assert not is_open()
    link = make_link(project, document, expires_at=(timezone.now() + timedelta(days=1)).isoformat())
    assert is_open()
    Link.objects.update(expires_at=timezone.now())
    assert not is_open()

    link = make_link(project, document)
    api.ok("PATCH", member(project, "ed"), role="owner")
    api.ok("PATCH", member(project, "ada"), role="editor")
    assert not is_open()
    editor.api.ok("PATCH", member(project, "ada"), role="owner")
    assert not is_open()


def test_the_secret_stays_out_of_copies_exports_and_logs(project, visitor, caplog):
    caplog.set_level(logging.INFO, "cocreate")
    document = project.add_document("Essay", "Text.")
    url = make_link(project, document)["url"]
    secret = url.rpartition("/")[2]
    visitor.get(url)
    copy = project.api.ok("POST", f"/documents/{document['id']}/duplicate")
    template = project.api.ok("POST", f"{project.path}/template", name="Mine")
    project.api.project("Next", template_id=template["id"])
    assert project.api.items(f"/documents/{copy['id']}/links") == [] and Link.objects.count() == 1
    for route in ("/account/export", f"{project.path}/archive"):
        with ZipFile(BytesIO(project.api.get(route).content)) as archive:
            assert not any(secret.encode() in archive.read(name) for name in archive.namelist())
    logged = str([vars(each) for each in caplog.records if each.name.startswith("cocreate")])
    assert "shared/<slug:secret>" in logged and secret not in logged
    failure = logging.makeLogRecord(
        {"msg": "%s: %s", "args": ("Internal Server Error", f"/shared/{secret}/x")}
    )
    assert FullFormatter().format(failure) == "Internal Server Error: /shared/…/x"
