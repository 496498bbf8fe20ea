import asyncio

import pytest
from django.db import connection

from agents.research import http_client
from agents.research.engines import chosen_engine, search
from agents.research.models import SearchSettings
from agents.research.pages import Page, ResearchError
from tests.research.servers import Network, Reply, Web, as_json, redirect

KEY = "exa-very-secret"
PAGE, EXA, SEARXNG = "/settings/search", "/settings/search?engine=exa", "/settings/search?engine=searxng"
TIDES = {"title": "Tides", "url": "https://a.test/tides", "text": "Twice a day."}


@pytest.fixture
def network(transactional_db, monkeypatch, configure):
    with Web() as web:
        configure(exa_base_url=web.url)
        web.results = [TIDES]
        yield Network(web, monkeypatch)


@pytest.fixture
def web(network):
    return network.web


@pytest.fixture
def use(web, configure):
    return lambda kind: configure(**{"exa_api_key": KEY} if kind == "exa" else {"searxng_url": web.url})


@pytest.fixture
def browser(web, client, owner):
    client.force_login(owner)
    return client


def find(query="tides", **options):
    return asyncio.run(search(query, **options))


def refusal(query="tides"):
    with pytest.raises(ResearchError) as caught:
        find(query)
    return str(caught.value)


def exa_error(status, tag, error):
    return as_json({"requestId": "1", "error": error, "tag": tag}, status)


def test_exa_is_asked_for_text_with_the_key_in_its_header(web, use):
    use("exa")
    web.results = [{**TIDES, "author": "Ada", "publishedDate": "2024-03-05T01:36:32.547Z"}]
    assert find("潮汐", most=3) == [Page(TIDES["url"], "Tides", "Twice a day.", "Ada", "2024-03-05")]
    [request] = web.requests
    assert request["headers"]["x-api-key"] == KEY
    assert request["json"] == {
        "query": "潮汐",
        "numResults": 3,
        "contents": {"text": {"maxCharacters": 10_000}},
    }


def test_searxng_is_asked_for_json_and_given_no_commands(web, use):
    use("searxng")
    web.results = [{**TIDES, "url": f"https://a.test/{number}"} for number in range(9)]
    assert find("!!g 潮汐 now!", most=2) == [
        Page(f"https://a.test/{n}", "Tides", "Twice a day.") for n in (0, 1)
    ]
    assert web.requests[0]["query"] == {"q": "g 潮汐 now!", "format": "json"}


@pytest.mark.parametrize("kind", ["exa", "searxng"])
def test_odd_results_are_mended_or_dropped_and_none_is_no_error(web, use, kind):
    use(kind)
    odd = {"url": "https://b.test", "title": None, "text": "a\x00\ud800b", "author": ["Ada"]}
    web.results = [
        {**TIDES, "url": "javascript:alert(1)"},
        {**TIDES, "url": None},
        odd,
        {**odd, "text": "again"},
    ]
    assert find() == [Page("https://b.test", "https://b.test", "ab")]
    web.results = []
    assert find() == []


@pytest.mark.parametrize(
    ("kind", "reply", "cause"),
    [
        (
            "exa",
            exa_error(401, "INVALID_API_KEY", f"Bad key {KEY}"),
            "refused the API key. It said: Bad key …",
        ),
        ("exa", exa_error(402, "NO_MORE_CREDITS", "Top up"), "out of credit"),
        ("exa", as_json({"error": "Too many requests"}, 429), "Exa is limiting"),
        ("exa", Reply("<html>Bad gateway</html>", 502), "HTTP 502"),
        ("exa", Reply("<html>Welcome</html>"), "not a list of Exa results"),
        ("exa", redirect("/elsewhere"), "has moved"),
        ("exa", Reply("{}" * 99, drip=0.05), "within 1 seconds"),
        ("searxng", Reply("<h1>Forbidden</h1>", 403), "Add json to search.formats"),
        ("searxng", Reply("Too Many Requests", 429), "server.limiter"),
        ("searxng", as_json({"error": "search error"}, 500), "It said: search error"),
        ("searxng", as_json({"results": [], "unresponsive_engines": [["google", "CAPTCHA"]]}), "CAPTCHA"),
        ("searxng", as_json(["other"]), "not a list of SearXNG results"),
        ("searxng", Reply("{}" * 99, drip=0.05), "within 1 seconds"),
        ("searxng", Reply("x" * 99_999, endless=True), "larger than 5 MB"),
    ],
)
def test_a_failed_search_names_its_cause(web, use, monkeypatch, kind, reply, cause):
    if reply.drip:
        monkeypatch.setattr(http_client, "SECONDS", 1)
    use(kind)
    web.pages["/search"] = reply
    assert cause in refusal()
    assert len(web.requests) == 1


def test_nothing_is_sent_without_an_engine_a_query_or_a_sendable_key(web, configure):
    assert "No search engine is set" in refusal()
    configure(exa_api_key="very\nsecret")
    assert "nothing to search for" in refusal(" ")
    assert refusal() == "A key has no spaces or accented letters. Paste it again."
    assert web.requests == []


def test_a_password_in_searxngs_address_is_sent_and_never_shown(network, web, browser, configure):
    configure(searxng_url=web.url.replace("//", "//ada:very-secret@"))
    find()
    assert web.requests[0]["headers"]["authorization"].startswith("Basic ")
    network.dead = {"127.0.0.1"}
    message, page = refusal(), browser.get(PAGE).text
    assert "connection to 127.0.0.1 failed" in message
    assert "Its address comes from SEARXNG_URL" in page
    assert "very-secret" not in message + page


def test_a_proxy_serves_only_a_distant_engine_and_an_unusable_one_is_named(web, use, configure, monkeypatch):
    use("exa")
    monkeypatch.setenv("all_proxy", "socks9://127.0.0.1:1")
    assert find()
    configure(exa_base_url="http://exa.test")
    assert "ALL_PROXY cannot be used" in refusal()
    monkeypatch.setenv("all_proxy", web.url)
    assert find()


def test_a_saved_key_is_encrypted_kept_used_and_never_shown(browser, web):
    browser.post(EXA, {"action": "choose", "key": KEY})
    browser.post(EXA, {"action": "choose", "key": ""})
    with connection.cursor() as cursor:
        stored = cursor.execute("select exa_key from research_searchsettings").fetchone()[0]
    admin = browser.get("/admin/research/searchsettings/1/change/").text
    refused = browser.post(EXA, {"action": "choose", "key": f"{KEY} x"}).text
    assert "Exa" in admin
    assert KEY not in stored + browser.get(PAGE).text + admin + refused + repr(chosen_engine())
    find()
    assert web.requests[0]["headers"]["x-api-key"] == KEY


def test_a_blank_saved_key_does_not_hide_the_environments(browser, use):
    assert "required" in browser.post(EXA, {"action": "choose", "key": ""}).context["form"].errors["key"][0]
    use("exa")
    page = browser.post(EXA, {"action": "choose", "key": ""}, follow=True).text
    assert "Its key comes from EXA_API_KEY" in page
    assert (SearchSettings.load().engine, chosen_engine().key) == ("exa", KEY)


def test_a_key_from_another_secret_is_not_sent(browser):
    SearchSettings.change(engine="exa")
    with connection.cursor() as cursor:
        cursor.execute("update research_searchsettings set exa_key = 'gAAAAAother'")
    assert "cannot be read" in browser.post(PAGE, {"action": "allow", "allowed": ""}, follow=True).text
    assert chosen_engine() is None


def test_the_saved_engine_wins_until_it_is_removed(browser, web, use):
    use("exa")
    browser.post(SEARXNG, {"action": "choose", "searxng_url": f"{web.url}/search?q=test"})
    find()
    browser.post(PAGE, {"action": "forget"})
    find()
    assert [request["method"] for request in web.requests] == ["GET", "POST"]


def test_the_test_button_gives_a_verdict_and_saves_nothing(browser, web):
    def verdict(address):
        return browser.post(f"{PAGE}/test?engine=searxng", {"searxng_url": address}).text

    assert "found “Tides”" in verdict(web.url)
    assert "not at this address" in verdict(f"{web.url}/wrong")
    assert "starts with http" in verdict("localhost:8080")
    assert "not encrypted" in verdict(web.url.replace("//", "//ada:secret@"))
    web.results = []
    assert "found nothing" in verdict(web.url)
    assert chosen_engine() is None


def test_allowed_addresses_are_checked_before_they_are_saved(browser):
    good = "wiki.test\n10.0.0.0/8, fd12::/16 例子.test"
    browser.post(PAGE, {"action": "allow", "allowed": good})
    for bad in ["http://wiki.test", "*.test", "wiki.test:80", "10.0.0.0/33", "10.0.0"]:
        assert f"“{bad}” is not a host name" in browser.post(PAGE, {"action": "allow", "allowed": bad}).text
    assert SearchSettings.load().allowed == good


def test_the_owners_address_is_offered_as_the_contact_and_sent_only_once_saved(browser, web, use, owner):
    use("searxng")
    owner.email = "owner@example.org"
    owner.save()
    page = browser.post(PAGE, {"action": "allow", "allowed": "", "contact": owner.email}, follow=True).text
    assert 'value="owner@example.org"' in page and "Sites are given no contact yet" in page
    for bad in ["the owner", "a@b.test\r\nCookie: x", "主人@example.org", "example.org"]:
        assert "Write one email address" in browser.post(PAGE, {"action": "contact", "contact": bad}).text
    find()
    page = browser.post(PAGE, {"action": "contact", "contact": owner.email}, follow=True).text
    assert "Sites are given owner@example.org." in page
    find()
    browser.post(PAGE, {"action": "contact", "contact": ""})
    find()
    assert [owner.email in str(request) for request in web.requests] == [False, True, False]


def test_only_staff_set_up_search(browser, web, writer):
    browser.force_login(writer)
    assert "Only staff" in browser.post(PAGE, {"action": "allow", "allowed": "10.0.0.0/8"}, follow=True).text
    browser.post(f"{PAGE}/test?engine=searxng", {"searxng_url": web.url})
    assert (web.requests, SearchSettings.objects.count()) == ([], 0)
