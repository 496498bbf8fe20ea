"""What big jobs cost everybody else: the wait for a save, and the server's memory."""

import random
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from functools import partial
from itertools import count

import httpx
import psutil

from tests.bench.rows import settle
from tests.bench.timing import seconds_of
from tests.bench.workload import LONG_MESSAGES, PARAGRAPH, long_message
from tests.clients import Api

WORDS = sorted(set(PARAGRAPH.replace(",", "").replace(".", "").lower().split()))
PASSWORD = "a quiet harbour"
STOCK = """from cocreate.projects.models import Project
from tests.bench.big_jobs import book
from tests.bench.stock import stock, stock_book
from tests.bench.workload import TENFOLD
novel, course, old_novel, old_course = (Project.objects.get(pk=pk) for pk in %r)
user = novel.memberships.get().user
stock_book(novel, user, text=book(), draft=book(rewrite=3), comments=2000, suggestions=2000, versions=100)
stock(course, user, **TENFOLD)
stock_book(old_novel, user, text=book(), draft=book(), comments=2000, suggestions=2000, versions=100)
stock(old_course, user, **TENFOLD)"""
ACCOUNTS = f"""from cocreate.accounts.models import User
from cocreate.accounts.tokens import create_token
for name in ("big", "small"):
    print(create_token(user=User.objects.create_user(name, password={PASSWORD!r}), name="bench")[1])
User.objects.create_superuser("admin", password={PASSWORD!r})"""


def book(*, rewrite=0):
    """Of nearly 2,000,000 characters. Each `rewrite` replaces another fifth of the words, in every paragraph."""
    words, chance = random.Random(0).choices(WORDS, k=390_000), random.Random(rewrite)
    words = [chance.choice(WORDS) if rewrite and chance.random() < 0.2 else word for word in words]
    return "".join(" ".join(words[start : start + 65]) + ".\n\n" for start in range(0, len(words), 65))


def deletion_in_admin(site, table, pk):
    """Signs in now. Gives the function that confirms the deletion."""
    browser = httpx.Client(base_url=site, timeout=120)

    def send(page, **form):
        answer = browser.post(page, data={**form, "csrfmiddlewaretoken": browser.cookies["csrftoken"]})
        assert answer.status_code == 302, answer.text

    def delete():
        with closing(browser):
            send(f"/admin/{table}/{pk}/delete/", post="yes")

    browser.get("/admin/login/")
    send("/admin/login/", username="admin", password=PASSWORD)
    return delete


def jobs(novel, course, old_novel, old_course):
    """In order, each as a function that makes one request. What comes between two is not measured."""
    api, document = novel.api, novel.documents()["Book"]
    path = f"/documents/{document['id']}"

    def post(address, **body):
        return partial(api.ok, "POST", address, **body)

    def upload(address, name, text):
        return lambda: api.post(address, files={"file": (name, text)}).raise_for_status()

    def newest_version():
        return f"/versions/{api.items(f'{path}/versions?limit=1&with_text=false')[0]['id']}"

    yield "accept 2,000 suggestions", post(f"{path}/suggestions/accept")
    accepted, revision = newest_version(), novel.page(document)["revision"]
    yield "rewrite", partial(api.ok, "PUT", path, text=book(rewrite=1), base_revision=revision)
    rewritten = newest_version()
    stale = {"base_revision": 1, "base_text": book(), "keep": "mine"}
    yield "merge", partial(api.ok, "PUT", path, text=book(rewrite=2), **stale)
    yield "undo", post(f"{rewritten}/undo")
    yield "restore", post(f"{accepted}/restore")
    yield "keep a draft", post(f"/drafts/{novel.page(document)['drafts'][0]}/keep")
    yield "duplicate", post(f"{path}/duplicate")
    html = "".join(f"<p><b>{line[:20]}</b>{line[20:]}</p>" for line in book().split("\n\n"))
    yield "import a document", upload(f"{novel.path}/documents/import", "Web.html", html)
    parts = book().split("\n\n")
    text = "".join(f"# Chapter {n + 1}\n\n" + "\n\n".join([*parts[n::100], ""]) for n in range(100))
    yield "split", post(f"/documents/{novel.add_document('Outline', text)['id']}/split")
    rules = "\n".join(f"In scene {number} nobody shouts." for number in range(2000))
    yield "import 2,000 memories", upload(f"{novel.path}/memories/import", "rules.txt", rules)
    yield "save a template", post(f"{course.path}/template", name="Long", with_text=True)
    template = next(each["id"] for each in api.items("/templates") if each["name"] == "Long")
    yield "apply it", post("/projects", name="Again", template=template)
    yield "delete a conversation", partial(api.ok, "DELETE", f"/conversations/{course.conversation()['id']}")
    for table, row in [
        ("documents/document", old_novel.documents()["Book"]),
        ("conversations/conversation", old_course.conversation()),
    ]:
        yield f"delete in the admin: {table}", deletion_in_admin(api.site, table, row["id"])
    yield "delete the account", post("/account/delete", username="big", password=PASSWORD)


def autosaver(project, text):
    """A function that saves the text with one more key typed."""
    path, keys = f"/documents/{project.add_document(None, text)['id']}", count(1)

    def save():
        key = next(keys)
        project.api.ok("PUT", path, text=text + "x" * key, base_revision=key, autosave=True)

    return save


def waits(studio, peer):
    one, other = (Api(studio.api.site, token, 120) for token in studio.shell(ACCOUNTS).split())
    projects, figures = [one.project() for _ in range(4)], {}
    studio.shell(STOCK % [each.id for each in projects])
    with closing(one), closing(other), ThreadPoolExecutor() as threads:
        save = autosaver(other.project(), PARAGRAPH * 14)
        save()
        for name, job in jobs(*projects):
            running, saves = threads.submit(seconds_of, job), []
            while not (saves and running.done()):
                saves.append(seconds_of(save))
                time.sleep(0.05)
            figures[name] = {"job, s": round(running.result(), 1), "slowest save, s": round(max(saves), 2)}
    return figures | {"slowest save of all, s": max(each["slowest save, s"] for each in figures.values())}


def autosaves(studio, peer):
    server, figures = psutil.Process(studio.server.process.pid), {}
    for length, saves in [(200_000, 2000), (1_990_000, 40)]:
        save, sizes = autosaver(studio.api.project(), (f"{PARAGRAPH}\n\n" * 6000)[:length]), []
        for _ in range(saves):
            save()
            sizes.append(round(server.memory_info().rss / 1e6))
        quarter = saves // 4
        figures[f"{saves} saves of {length} characters, most MB in each quarter"] = [
            max(sizes[start : start + quarter]) for start in range(0, saves, quarter)
        ]
    return figures


def message(studio, peer):
    studio.stop()
    studio.serve(COCREATE_CONTEXT_WINDOW="1000000")
    server, figures = psutil.Process(studio.server.process.pid), {}

    def seconds(text):
        project, began = studio.api.project(), sum(server.cpu_times()[:2])
        assert project.chat(f"{text} Say 5 at 1000")["status"] == "success"
        settle(studio)
        return round(sum(server.cpu_times()[:2]) - began, 2)

    seconds("Hello.")
    for kind in LONG_MESSAGES:
        figures[kind] = {length: seconds(long_message(kind, length - 20)) for length in (20_000, 200_000)}
    studio.stop()
    studio.serve()
    return {"processor time by length, s": figures}


ROWS = {row.__name__: row for row in (message, autosaves, waits)}
