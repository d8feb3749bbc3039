from ipaddress import ip_address

import pytest

from apps.connectors.models import Connection
from apps.core.outbound import addresses
from tests.support.people import PIPELINE
from tests.support.services import LOOPBACK, Answer, connect

SENTENCE = "La vis à tête fraisée coûte 4,20 € le sachet, et se livre sous trois jours ouvrés."
PAGE = f"""<html><head><meta charset="windows-1252"><title>Visserie d’été</title><script>track()</script></head><body>
<nav><a href="/">Accueil</a> <a href="/panier">Panier</a></nav>
<article><h1>Vis</h1>{"".join(f"<p>{n}. {SENTENCE}</p>" for n in range(8))}</article>
<footer>Mentions légales</footer></body></html>"""


def html(content):
    return Answer(content, headers={"Content-Type": "text/html"})


def test_a_search_with_searxng_gives_a_digest_and_tells_an_outage_from_no_result(
    settings, pipeline, service, attach, agent, admin
):
    connect(settings, pipeline, service.url, "searx", kind="searxng")
    attach("search", parameters=[{"name": "language", "source": "fixed", "value": "fr"}])
    found = [{"url": f"{service.url}/{n}", "title": "Vis &amp; <b>clous</b>", "content": "4 €"} for n in range(20)]
    service.answers["/search"] = {"results": found}

    results = agent.result("web_search", query="vis & clous")["results"]
    assert (len(results), results[0]) == (8, {"title": "Vis & clous", "url": f"{service.url}/0", "extract": "4 €"})
    assert service.last.query == {"q": ["vis & clous"], "format": ["json"], "language": ["fr"]}

    service.answers["/search"] = {"results": [], "unresponsive_engines": []}
    assert agent.result("web_search", query="x") == {"results": []}
    service.answers["/search"] = {"results": [], "unresponsive_engines": [["one", "timeout"]]}
    assert "engines are not answering" in agent.error("web_search", query="x")
    service.answers["/search"] = Answer(status=403)
    assert "settings.yml" in admin.post("connections/searx/test/").json()["message"]


def test_a_search_with_brave(settings, pipeline, service, attach, agent, admin):
    connect(settings, pipeline, service.url, "brave", kind="brave", secret="brave-key")
    attach("search")
    item = {"url": f"{service.url}/vis", "title": "Vis", "description": "4 €"}
    service.answers["/web/search"] = {"type": "search", "web": {"results": [item]}}

    assert agent.result("web_search", query="vis")["results"] == [
        {"title": "Vis", "url": item["url"], "extract": "4 €"}
    ]
    assert service.last.headers["x-subscription-token"] == "brave-key"
    assert "trial search: 1" in admin.post("connections/brave/test/").json()["message"]

    for usual, braves in {"ja": "jp", "zh": "zh-hans", "zh-TW": "zh-hant", "pt_BR": "pt-br", "fr-FR": "fr"}.items():
        agent.result("web_search", query="vis", language=usual)
        assert service.last.query["search_lang"] == [braves]

    service.answers["/web/search"] = {"type": "search"}
    assert agent.result("web_search", query="x") == {"results": []}
    service.answers["/web/search"] = Answer({"error": "quota"}, 429)
    assert "HTTP 429" in agent.error("web_search", query="x")
    service.answers["/web/search"] = html(b"<p>Sign in</p>")
    assert "not a list of search results" in agent.error("web_search", query="x")


@pytest.fixture
def reader(settings, pipeline, attach):
    connect(settings, pipeline, "", "web", kind="reader", networks="")
    attach("reader")


@pytest.fixture
def public_site(service, monkeypatch):
    """The test's own listener stands in for a site on the Internet."""
    monkeypatch.setattr(addresses, "is_public", lambda address: address == ip_address(LOOPBACK))
    return service


def test_the_reader_never_reads_a_private_page_even_if_the_network_is_allowed(reader, service, agent):
    Connection.objects.update(networks=LOOPBACK)

    assert "not public" in agent.error("web_reader", url=service.url)
    assert service.received == []


def test_the_reader_gives_the_main_text_and_says_where_it_cut(reader, public_site, agent, settings):
    settings.HNS_READER_CHARACTERS = 500
    public_site.answers |= {
        "/old": Answer(status=301, headers={"Location": "/vis"}),
        "/vis": html(PAGE.encode("cp1252")),
    }

    page = agent.result("web_reader", url=f"{public_site.url}/old")
    assert (page["url"], page["title"], page["is_cut"]) == (f"{public_site.url}/vis", "Visserie d’été", True)
    assert "cut after 500" in page["notice"]
    rest = agent.result("web_reader", url=page["url"], start=page["next_start"])
    whole = page["text"] + rest["text"]
    assert (rest["is_cut"], whole.count(SENTENCE)) == (False, 8)
    assert not any(word in whole for word in ("Panier", "track", "Mentions"))


def test_a_page_that_is_too_heavy_to_read_in_time_is_given_up(reader, public_site, member, editor):
    editor.patch(f"{PIPELINE}/outside-tools/web_reader/", timeout_seconds=2)
    row = "<tr><td>R1</td><td>Vis</td><td>4,20</td><td><a href='/vis'>fiche</a></td></tr>"
    public_site.answers["/tarifs"] = html(f"<html><body><table>{row * 30_000}</table></body></html>".encode())

    answer = member.call("web_reader", url=f"{public_site.url}/tarifs").json()

    assert "could not be read within 2 s" in answer["message"]


def test_the_reader_says_why_it_has_no_text(reader, public_site, member):
    public_site.answers |= {
        "/app": html(b"<html><body><script>start()</script></body></html>"),
        "/photo": Answer(b"\x89PNG", headers={"Content-Type": "image/png"}),
        "/odd": Answer(b"odd", headers={"Content-Type": "text/html; charset=hex"}),
        "/wide": Answer(b"wide", headers={"Content-Type": "text/html; charset=utf-16"}),
        "/told": Answer(PAGE.encode(), headers={"Content-Type": "text/html; charset=utf-8"}),
        "/latin": Answer(SENTENCE.encode("cp1252"), headers={"Content-Type": "text/plain"}),
        "/notes": Answer(SENTENCE.encode(), headers={"Content-Type": "text/plain"}),
    }
    for path in ("/notes", "/latin"):
        assert member.call("web_reader", url=public_site.url + path).json()["result"]["text"] == SENTENCE
    assert SENTENCE in member.call("web_reader", url=f"{public_site.url}/told").json()["result"]["text"]
    for path in ("/odd", "/wide"):
        assert member.call("web_reader", url=public_site.url + path).status_code == 422
    for url, words in [
        (f"{public_site.url}/app", "no text to read"),
        (f"{public_site.url}/photo", "a file (image/png)"),
        (f"{public_site.url}/gone", "HTTP 404"),
        (public_site.url.replace("http", "ftp"), "must start with https://"),
        (public_site.url.replace("//", "//user:password@"), "no password"),
        ("", "must start with https://"),
    ]:
        assert words in member.call("web_reader", url=url).json()["message"]
