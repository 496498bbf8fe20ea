"""The words that the tours type, and the stops that several make."""

from playwright.sync_api import expect

from tests.browser.steps import click, see, submit
from tests.conftest import PASSWORD

WORDS = {
    "en": {
        "ask": "What is the weakest sentence? And from now on, sign off with “Warmly, the bakers”.",
        "reply": "The **last** one: “many other things” says nothing.\n\n1. Name one thing.\n2. Give its price.",
        "rule": "Sign off with “Warmly, the bakers”.",
        "quote": "Try it with butter and a sharp cheese.",
        "fix": "Try it with butter and old Gouda.",
        "problem": "Which cheese? Say what the shop sells.",
        "outline": "## Flour\nWhich to buy.\n\n## Water\nHow much.\n\n| Loaf | Days |\n|---|--:|\n| Rye | 2 |\n",
        "template": "course",
    },
    "zh-hans": {
        "ask": "哪句话最弱？另外，以后落款都写“街角面包店敬上”。",
        "reply": "是**最后一句**：“很多别的东西”等于什么都没说——读者记不住……\n\n1. 点出一样，如Gouda奶酪。\n2. 写上价格。",
        "rule": "落款写“街角面包店敬上”。",
        "quote": "配黄油和味道浓一点的奶酪正好。",
        "fix": "配黄油和陈年高达奶酪正好。",
        "problem": "哪种奶酪？写出店里有的。",
        "outline": "## 面粉\n买哪一种。\n\n## 水\n放多少。\n\n| 面包 | 天数 |\n|---|--:|\n| 黑麦 | 2 |\n",
        "template": "course-zh",
    },
}


def dialog(page, opener, name):
    click(page, opener)
    see(page, "dialog[open] h2")
    yield name
    page.keyboard.press("Escape")
    expect(page.locator("dialog[open]")).to_have_count(0)


def visit(page, *paths):
    for path in paths:
        page.goto(path)
        yield path


def open_sample(page):
    page.goto("/")
    submit(page, username="ada", password=PASSWORD)
    click(page, "[action='/sample'] button")
    see(page, "#connection[data-state=online]")
    see(page, "#editors .cm-content")
    expect(page.locator(".thread .empty")).to_be_attached()
