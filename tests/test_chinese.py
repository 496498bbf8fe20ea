"""The catalogues that ship, and the choice of language."""

import gettext
import re
import shutil
import subprocess
import sys

import pytest

from tests.clients import missing
from tests.processes import ROOT

CATALOGUES = "cocreate/locale/zh_Hans/LC_MESSAGES"


def messages_in(path):
    with path.open("rb") as file:
        return {source: text for source, text in gettext.GNUTranslations(file)._catalog.items() if source}


@pytest.mark.parametrize("domain", ["django", "djangojs"])
def test_every_string_is_translated_and_compiled(tmp_path, installation, domain):
    shutil.which("msgfmt") or missing("gettext")
    for folder in ("agents", "cocreate", "memory", "modes", "templates", "static/js"):
        shutil.copytree(ROOT / folder, tmp_path / folder, ignore=shutil.ignore_patterns("migrations"))
    installation.command = [sys.executable, shutil.copy(ROOT / "manage.py", tmp_path)]
    extracted = installation.run("makemessages", "-d", domain, "-l", "zh_Hans", "--no-obsolete")
    assert extracted.returncode == 0, extracted.stderr
    source = tmp_path / CATALOGUES / f"{domain}.po"
    for lacking in ("--untranslated", "--only-fuzzy"):
        assert subprocess.check_output(["msgattrib", lacking, source], text=True) == ""
    subprocess.run(["msgfmt", "--check-format", source, "-o", tmp_path / "new.mo"], check=True)
    assert messages_in(tmp_path / "new.mo") == messages_in(ROOT / CATALOGUES / f"{domain}.mo")


def test_only_english_has_a_space_between_sentences(client, owner, configure):
    configure(cocreate_sign_up="open")
    assert "8 characters. The address" in client.get("/sign-up").text
    chinese = client.get("/sign-up", headers={"Accept-Language": "zh-CN"}).text
    assert (bool(re.search(r"个字符。\w", chinese)), "。 " in chinese) == (True, False)


def test_the_users_choice_beats_the_browsers(client, owner):
    browser = {"Accept-Language": "zh-CN,zh;q=0.9"}
    assert '<html lang="zh-hans">' in client.get("/sign-in", headers=browser).text
    page = client.post("/language", {"language": "en", "next": "/sign-in"}, headers=browser, follow=True)
    assert ('<html lang="en">' in page.text, "简体中文" in page.text) == (True, True)
