"""Markup in names, texts and a model's output stays text."""

from bs4 import BeautifulSoup
from django.contrib import admin
from django.urls import reverse

from cocreate.accounts.models import User
from tests.teams.stock import page_path, pages, routes, stock
from tests.teams.test_walk import PUBLIC_PAGES

MARKUP = "\"'></textarea></title><x-y z>[a](javascript:x)"


def test_markup_stays_text_on_every_page_in_the_admin_and_in_exports(api, model, client, writer):
    project = api.project(MARKUP)
    ids = stock(project, model, MARKUP)
    User.objects.update(is_staff=True, is_superuser=True, username=MARKUP)
    client.force_login(writer)
    paths = [page_path(pattern, ids) for pattern in set(pages()) - PUBLIC_PAGES]
    for table in admin.site._registry:
        path = reverse(f"admin:{table._meta.app_label}_{table._meta.model_name}_changelist")
        row = next((each for each in table.objects.all() if "x-y" in str(vars(each))), None)
        paths += [path, f"{path}{row.pk}/change/"] if row else []
    paths += [f"/admin/prompt-preview/?project={project.id}", f"{project.path}/passages?q=text"]
    answers = {path: client.get(path) for path in paths}
    answers |= {route: api.request(**request) for route, request in routes(ids) if route.startswith("GET")}
    for format in ("html", "print", "rich"):
        answers[format] = api.get(f"/documents/{ids['document_id']}/export?format={format}")
    answers["manuscript"] = api.get(f"{project.path}/export?format=html")

    showing = 0
    for name, answer in answers.items():
        assert answer.status_code < 500 and answer.headers["X-Content-Type-Options"] == "nosniff", name
        if "html" in answer.headers["Content-Type"]:
            page = BeautifulSoup(answer.text, "html.parser")
            assert "<x-y" not in answer.text and not page.select("[href^=javascript], [z]"), name
            showing += "&lt;x-y" in answer.text
    assert showing > 50


def test_an_uploaded_page_or_drawing_is_never_served_as_one(api, project):
    svg = b'<svg xmlns="http://www.w3.org/2000/svg"><script>x</script></svg>'
    assert api.post(f"{project.path}/images", files={"file": ("a.png", svg)}).status_code == 422
    source = api.post(f"{project.path}/documents/import", files={"file": ("a.svg", svg)}).json()
    headers = api.get(f"/documents/{source['id']}/export").headers
    assert headers["Content-Type"].startswith("text/plain")
    assert headers["Content-Disposition"].startswith("attachment")
