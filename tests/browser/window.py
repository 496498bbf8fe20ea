"""A browser window that one test hands on to the next.

In a new one the studio takes twice as long to load, since every script is fetched and compiled again.
"""

from contextlib import contextmanager
from unittest import mock

from playwright.sync_api import BrowserContext, Error, Page

# Playwright cannot undo what the methods that start like this do, so their window is not handed on.
LASTING = ("add_init", "add_locator", "clock", "emulate_", "expose_", "new_cdp", "on", "route_", "set_")
PASSING = {"set_input_files", "set_offline", "set_viewport_size"}
SIZE = {"width": 1400, "height": 800}


class Window:
    def __init__(self, browser, site):
        self.browser, self.site, self.page = browser, site, None

    @contextmanager
    def lend(self, **listeners):
        """Gives a context with one tab, and no cookies, storage, routes or permissions."""
        if not self.page:
            self.page = self.browser.new_context(base_url=self.site, viewport=SIZE).new_page()
        context = self.page.context
        for event, listener in listeners.items():
            context.on(event, listener)
        with names_used() as names:
            yield context
        for event, listener in listeners.items():
            context.remove_listener(event, listener)
        if any(name.startswith(LASTING) for name in names - PASSING) or not self._reset():
            context.close()
            self.page = None

    def _reset(self):
        """Tells whether it worked. It does not if the test closed the tab."""
        page, context = self.page, self.page.context
        try:
            for other in set(context.pages) - {page}:
                other.close()
            page.unroute_all(behavior="ignoreErrors")
            context.unroute_all(behavior="ignoreErrors")
            context.set_offline(False)
            # A blank page would end the process that holds the compiled scripts.
            page.goto("/health", timeout=5000)
            page.set_viewport_size(SIZE)
            page.mouse.move(0, 0)
            page.evaluate("sessionStorage.clear()")
            session = context.new_cdp_session(page)
            session.send("Storage.clearDataForOrigin", {"origin": self.site, "storageTypes": "all"})
            session.detach()
            context.clear_cookies()
            context.clear_permissions()
        except Error:
            return False
        return True


@contextmanager
def names_used():
    """Collects the attributes that are read from any page or context."""
    names = set()

    def read(target, name):
        names.add(name)
        return object.__getattribute__(target, name)

    with (
        mock.patch.object(Page, "__getattribute__", read),
        mock.patch.object(BrowserContext, "__getattribute__", read),
    ):
        yield names
