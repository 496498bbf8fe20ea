from bs4 import BeautifulSoup

from cocreate.web.template_tags import markdown

FLOW = 'flowchart LR\n  A[草稿] --> B["<script>alert(1)</script>"]\n  C@{ img: "http://127.0.0.1:1/a.png" }\n'


def ask(client, **body):
    return client.post("/diagram", body, content_type="application/json")


def test_a_diagram_is_drawn_with_nothing_that_runs_or_fetches_and_a_bad_one_gives_the_reason(client, writer):
    client.force_login(writer)
    svg = ask(client, source=FLOW).json()["svg"]
    assert "草稿" in svg and "<script" not in svg and "127.0.0.1" not in svg
    refused = ask(client, source="flowchart LR\n  A --> [")
    assert refused.status_code == 422 and "Unterminated node label" in refused.json()["detail"]


def test_a_visitor_gets_only_a_diagram_that_the_server_has_shown(client, writer):
    shown = BeautifulSoup(markdown(f"```mermaid\n{FLOW}```"), "html.parser").find("mermaid-diagram")
    assert ask(client, source=shown.text, signature=shown["signature"]).status_code == 200
    assert ask(client, source="pie", signature=shown["signature"]).status_code == 403
