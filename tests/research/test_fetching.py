import asyncio
import gzip
import ssl
import threading
import tracemalloc
from datetime import UTC, datetime, timedelta

import pytest
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec
from django.utils import translation

from agents.research import fetching, http_client
from agents.research.addresses import urls_in
from agents.research.models import SearchSettings
from agents.research.pages import Page, ResearchError
from tests.files.conftest import sample
from tests.research.servers import Network, Reply, Web, allow_loopback, redirect

# Never dialled: the network of these tests lands every connection on their own server.
PUBLIC, OTHER_PUBLIC = "93.184.216.34", "93.184.216.35"
ENGLISH = "The boats came in before dawn, and the café on the quay was already full of people. "
CHINESE = "清晨的港口很安静，渔船一艘接一艘地回来，码头上的人们开始整理渔网，准备新的一天。"


def article(sentence=ENGLISH, head=""):
    return f"""<!doctype html><html><head><title>The harbour</title>{head}</head><body>
    <nav><a href="/">Home</a> <a href="/shop">Shop</a></nav>
    <article><h1>The harbour</h1><p>{sentence * 5}</p><h2>Later</h2><p>A <b>storm</b> rose. {sentence * 4}</p></article>
    <footer>Copyright 2019</footer></body></html>"""


@pytest.fixture
def network(transactional_db, monkeypatch):
    with Web() as web:
        network = Network(web, monkeypatch)
        network.names["site.test"] = [PUBLIC]
        web.pages["/"] = article()
        yield network


@pytest.fixture
def web(network):
    return network.web


def fetch(url="http://site.test/"):
    return asyncio.run(fetching.fetch_page(url))


def refusal(url="http://site.test/"):
    with pytest.raises(ResearchError) as caught:
        fetch(url)
    return str(caught.value)


@pytest.mark.parametrize(
    ("text", "urls"),
    [
        ("看https://example.com/a这篇", ["https://example.com/a"]),
        ("看https://a.test/b/这篇和https://b.test。", ["https://a.test/b/", "https://b.test"]),
        (
            "（https://a.test/?q=1&r=2），https://b.test/x(旧版)",
            ["https://a.test/?q=1&r=2", "https://b.test/x"],
        ),
        ("看https://zh.test/wiki/北京_(消歧义)，谢谢", ["https://zh.test/wiki/北京_(消歧义)"]),
        ("See https://a.test/文章 or https://de.test/Köln.", ["https://a.test/文章", "https://de.test/Köln"]),
        ("(see https://en.test/wiki/Mercury_(planet)).", ["https://en.test/wiki/Mercury_(planet)"]),
        (
            "[https://a.test](https://a.test) [b](https://b.test/a这_)",
            ["https://a.test", "https://b.test/a这_"],
        ),
        (
            "**https://a.test/x**, `https://b.test`, “https://c.test”",
            ["https://a.test/x", "https://b.test", "https://c.test"],
        ),
        ("https://a.test/1,2,HTTP://b.test?!", ["https://a.test/1,2", "HTTP://b.test"]),
        ("https://old.test/2020/https://a.test/", ["https://old.test/2020/https://a.test/"]),
        ("http://[::1]:8000/a", ["http://[::1]:8000/a"]),
        ("https:// and ftp://a.test and http://a.test:port", []),
    ],
)
def test_addresses_are_found_in_running_text(text, urls):
    assert urls_in(text) == urls


def test_a_page_is_always_storable_and_of_bounded_size():
    page = Page("https://a.test", "a\n\x00b" + "c" * 400, "\ud800x\r\n" + "y" * 300_000)
    assert (page.title, page.text) == ("a b" + "c" * 297, "x\n" + "y" * 199_998)
    assert Page("https://a.test", " \x00", "").title == "https://a.test"


def test_html_gives_its_main_text_as_markdown(web):
    head = (
        '<meta name="author" content="Ada Quay"><meta property="article:published_time" content="2024-03-05">'
    )
    web.pages["/a"] = Reply(gzip.compress(article(head=head).encode()), headers={"Content-Encoding": "gzip"})
    web.pages["/old"] = redirect("/a")
    page = fetch("http://ada:secret@site.test/old")
    assert page == Page("http://site.test/a", "The harbour", page.text, "Ada Quay", "2024-03-05")
    assert "## Later\n\nA **storm** rose." in page.text
    assert "Shop" not in page.text
    assert fetch().published == ""


@pytest.mark.parametrize(
    ("sentence", "encoding"),
    [(CHINESE, "gb18030"), (CHINESE, "utf-16"), (CHINESE, "utf-8"), (ENGLISH, "cp1252")],
)
def test_the_encoding_does_not_matter_even_when_misdeclared(web, sentence, encoding):
    body = article(sentence, '<meta charset="big5">').encode(encoding)
    web.pages["/"] = Reply(body, type="text/html; charset=iso-8859-1")
    assert sentence in fetch().text


@pytest.mark.parametrize(
    ("text", "charset", "encoding"),
    [
        ("Price: 5 €", "ISO-8859-15", "iso8859-15"),
        ("è", "iso-8859-1", "cp1252"),
        ("Да", '"koi8-r"', "koi8-r"),
        ("中文", "big5", "big5"),
        ("镕𠮷", "gb2312", "gb18030"),
        ("日本", "Shift_JIS", "cp932"),
        ("Café", "utf-16le", "utf-16-le"),
        ("Café", "koi8-r", "utf-8"),
        (CHINESE, "utf-8", "gb18030"),
        (CHINESE, "nonsense", "gb18030"),
    ],
    ids=range(10),
)
def test_a_text_is_read_in_the_charset_that_its_server_declares(web, text, charset, encoding):
    web.pages["/"] = Reply(text.encode(encoding), type=f"text/plain; charset={charset}")
    assert fetch().text == text


def test_a_page_is_read_in_the_charset_that_its_markup_declares(web):
    sentence = "The boats came in before dawn, and a crate of fish was sold for 5 € on the quay. "
    web.pages["/"] = Reply(
        article(sentence, '<meta charset="iso-8859-15">').encode("iso8859-15"), type="text/html"
    )
    assert sentence in fetch().text


@pytest.mark.parametrize("charset", ["utf-8", "gbk"])
def test_one_damaged_character_does_not_spoil_a_page(web, charset):
    body = article(CHINESE, "<!-- teaser -->").encode(charset).replace(b"teaser", "港".encode(charset)[:-1])
    web.pages["/"] = Reply(body, type=f"text/html; charset={charset}")
    assert CHINESE in fetch().text


def test_a_site_is_told_the_contact_that_the_operator_has_given(web, configure):
    web.pages["/closed"] = Reply(status=403)
    assert "gave no contact address" in refusal("http://site.test/closed")
    configure(cocreate_public_url="http://192.168.1.5:8000")
    assert "gave no contact address" in refusal("http://site.test/closed")
    configure(cocreate_public_url="https://write.example.org")
    assert "contact" not in refusal("http://site.test/closed")
    configure(cocreate_contact="studio@example.org")
    fetch()
    SearchSettings.change(contact="desk@example.org")
    fetch()
    assert [request["headers"]["user-agent"] for request in web.requests] == [
        f"Mozilla/5.0 (compatible; Cocreate{contact})"
        for contact in ("", "", "; https://write.example.org", "; studio@example.org", "; desk@example.org")
    ]


def test_plain_text_and_pdf_are_read(web):
    web.pages["/notes.txt"] = Reply("<b>One</b>\r\nTwo", type="text/plain")
    web.pages["/get"] = Reply(sample("libreoffice.pdf"), type="application/octet-stream")
    assert fetch("http://site.test/notes.txt") == Page(
        "http://site.test/notes.txt", "notes.txt", "<b>One</b>\nTwo"
    )
    assert "had slept, because the storm" in fetch("http://site.test/get").text


@pytest.mark.parametrize(
    ("reply", "cause"),
    [
        (Reply(status=404), "There is no page at"),
        (Reply(article(), 403), "wants a login"),
        (Reply(article(), 503), "HTTP 503"),
        (Reply("x" * 9999, type="video/mp4", endless=True), "type video/mp4"),
        (Reply(b"PK\x03\x04", type="application/octet-stream"), "Only web pages"),
        (Reply(sample("locked.pdf"), type="application/pdf"), "password"),
        (Reply("<html><body><script>start()</script></body></html>"), "JavaScript"),
        (Reply(), "no text"),
        (Reply(article(), headers={"Content-Length": "99999"}), "connection to site.test failed"),
        (Reply(gzip.compress(article().encode())[:-30], headers={"Content-Encoding": "gzip"}), "damaged"),
        (Reply("x" * 99_999, endless=True), "larger than 5 MB"),
        (redirect("/", body="x" * 9999, endless=True), "redirects more than 8"),
        (redirect("ftp://site.test/a"), "not a valid http"),
        (redirect("http://site.test:99999/"), "not a valid http"),
        (redirect("http://xn--/"), "failed"),
        (redirect("http://nowhere.test/"), "nowhere.test was not found"),
    ],
)
def test_a_page_that_cannot_be_read_says_why(web, reply, cause):
    web.pages["/"] = reply
    assert cause in refusal()


@pytest.mark.parametrize(
    "url", ["file:///notes.txt", "site.test", "http://", "http://a\ud800/", "http://[x/"]
)
def test_only_web_addresses_are_taken(web, url):
    assert "not a valid http" in refusal(url)


def test_a_small_answer_cannot_unpack_into_a_huge_one(web):
    bomb = gzip.compress(bytes(1_000_000)) * 200
    web.pages["/"] = Reply(bomb, headers={"Content-Encoding": "gzip"})
    tracemalloc.start()
    try:
        assert "larger than 5 MB" in refusal()
        assert tracemalloc.get_traced_memory()[1] < 30_000_000
    finally:
        tracemalloc.stop()


def test_a_slow_drip_is_cut_off(web, monkeypatch):
    monkeypatch.setattr(http_client, "SECONDS", 0.3)
    web.pages["/"] = Reply(article(), drip=0.02)
    assert "within 0.3 seconds" in refusal()


def test_a_slow_extraction_holds_neither_the_loop_nor_the_writer(web, monkeypatch):
    release = threading.Event()
    monkeypatch.setattr(fetching, "EXTRACTION_SECONDS", 0.1)
    monkeypatch.setattr(fetching, "extract_page", lambda *download: release.wait(5))
    assert "too complex" in refusal()
    release.set()


def test_a_refusal_from_the_extracting_thread_is_in_the_writers_language(web):
    web.pages["/"] = Reply(sample("locked.pdf"), type="application/pdf")
    with translation.override("zh-hans"):
        assert "密码" in refusal()


def test_no_spelling_of_a_private_address_is_dialled(network):
    private = ["127.0.0.1", "10.1.2.3", "192.168.1.5", "100.64.0.1", "0.0.0.0", "224.0.0.9", "::1", "fd12::1"]
    wrapped = ["::ffff:127.0.0.1", "64:ff9b::7f00:1", "2002:7f00:1::", "::127.0.0.1", "fec0::1"]
    for address in private + wrapped:
        network.names["inner.test"] = [address]
        assert "not a public address" in refusal("http://inner.test/"), address
    for host in ["127.0.0.1", "2130706433", "0x7f.1", "[::1]", "site.test@127.0.0.1"]:
        assert "not a public address" in refusal(f"http://{host}/"), host
    assert network.dialled == []


def test_each_redirect_is_checked(network, web):
    web.pages["/out"] = redirect(web.url)
    assert "127.0.0.1 was not read" in refusal("http://site.test/out")
    assert network.dialled == [PUBLIC]


def test_a_name_that_changes_its_answer_is_dialled_where_it_was_checked(network):
    # An iterator gives one list of answers, and none to a second look-up.
    network.names["site.test"] = iter([PUBLIC])
    assert fetch().title == "The harbour"
    assert network.dialled == [PUBLIC]


def test_each_public_address_of_a_name_is_tried_and_no_private_one(network):
    network.names["site.test"] = ["127.0.0.1", PUBLIC, OTHER_PUBLIC]
    network.dead = {PUBLIC}
    fetch()
    assert network.dialled == [PUBLIC, OTHER_PUBLIC]


def test_an_admin_allows_a_name_or_a_network_and_no_more(network, web):
    network.names |= {"wiki.test": ["10.0.0.5"], "sub.wiki.test": ["10.0.0.5"], "nas.test": ["192.168.1.9"]}
    SearchSettings.change(allowed="Wiki.Test\n192.168.1.0/24")
    assert fetch("http://wiki.test/").text == fetch("http://nas.test/").text
    web.pages["/out"] = redirect(web.url)
    for url in ["http://sub.wiki.test/", "http://10.0.0.5/", "http://wiki.test/out"]:
        assert "not a public address" in refusal(url)
    allow_loopback()
    assert fetch(web.url).title == "The harbour"


def test_a_proxys_placeholder_addresses_are_named_with_the_setting_that_mends_it(network):
    network.names["site.test"] = ["fdfe::7", "198.18.0.7"]
    message = refusal()
    assert "proxy or VPN" in message
    assert "add 198.18.0.0/15 to “Allowed addresses”" in message
    SearchSettings.change(allowed="198.18.0.0/15")
    assert fetch().title == "The harbour"


def test_a_proxy_variable_is_passed_by_and_named_on_failure(network, monkeypatch):
    monkeypatch.setenv("http_proxy", network.web.url)
    network.dead = {PUBLIC}
    assert "not through this machine's proxy" in refusal()
    assert network.dialled == [PUBLIC]


@pytest.fixture
def tls(tmp_path, monkeypatch):
    """A server's context with a trusted certificate for 例子.test."""
    key, now = ec.generate_private_key(ec.SECP256R1()), datetime.now(UTC)
    name = x509.Name.from_rfc4514_string("CN=tests")
    certificate = (
        x509.CertificateBuilder(name, name, key.public_key(), 1, now - timedelta(1), now + timedelta(1))
        .add_extension(x509.SubjectAlternativeName([x509.DNSName("xn--fsqu00a.test")]), critical=False)
        .sign(key, hashes.SHA256())
    )
    pem, path = serialization.Encoding.PEM, tmp_path / "site.pem"
    secret = key.private_bytes(pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
    path.write_bytes(certificate.public_bytes(pem) + secret)
    monkeypatch.setenv("SSL_CERT_FILE", str(path))
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(path)
    http_client.tls_context.cache_clear()
    yield context
    http_client.tls_context.cache_clear()


def test_https_checks_the_certificate_against_the_name(network, tls):
    network.names["xn--fsqu00a.test"] = [PUBLIC]
    with Web(tls) as network.web:
        network.web.pages["/"] = article()
        assert fetch("https://例子.test/").title == "The harbour"
        assert network.web.requests[0]["headers"]["host"] == "xn--fsqu00a.test"
        assert "certificate is not valid for 'site.test'" in refusal("https://site.test/")
