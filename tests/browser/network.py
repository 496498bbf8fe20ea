"""Cutting a page off from the ways by which it saves a document."""

DOCUMENTS = "**/api/v1/documents/**"
# Playwright's own routing of sockets would pass messages on only while the test is calling it.
CUT_SOCKET = """() => {
    const { send } = (window.uncut ??= { send: WebSocket.prototype.send });
    WebSocket.prototype.send = function (data) {
        if (this.url.endsWith("/live")) this.close();
        else send.call(this, data);
    };
}"""


def cut_socket(page):
    """The live socket closes whenever the page uses it, so typing goes over HTTP."""
    page.evaluate(CUT_SOCKET)


def cut_off(page, answer=lambda route: route.abort()):
    """Requests are cut for the whole browser, or those of a page that is closing would get through."""
    cut_socket(page)
    page.context.route(DOCUMENTS, answer)


def reconnect(page):
    page.context.unroute_all(behavior="ignoreErrors")
    page.evaluate("WebSocket.prototype.send = window.uncut.send; dispatchEvent(new Event('online'))")
