import email
import socketserver
import threading
from contextvars import copy_context

import httpx
import pytest
from django.core.handlers.wsgi import WSGIHandler

from cocreate.accounts.models import User
from tests.clients import ProjectApi
from tests.conftest import PASSWORD


def invite(project, role):
    return project.api.ok("POST", f"{project.path}/invitations", role=role)


def member(project, name):
    """The path of a membership."""
    listed = project.api.items(f"{project.path}/members")
    return next(f"/members/{each['id']}" for each in listed if each["username"] == name)


@pytest.fixture
def join(project, api_of):
    """A new member's view of the project."""

    def join(name, role):
        api = api_of(User.objects.create_user(name, password=PASSWORD))
        api.ok("POST", "/join", secret=invite(project, role)["secret"])
        return ProjectApi(api, project.id)

    return join


@pytest.fixture
def editor(join):
    return join("ed", "editor")


@pytest.fixture
def viewer(join):
    return join("vi", "viewer")


@pytest.fixture
def refused(site, settings):
    """Sends a client's request straight to Django, which is all that a refusal needs, and costs half as much."""
    # It starts a thread and an event loop for each request, also of Django's test client.
    settings.MIDDLEWARE = [each for each in settings.MIDDLEWARE if not each.startswith("servestatic")]
    transport = httpx.WSGITransport(WSGIHandler())

    def send(api, **request):
        # In a context of its own, or a token's limits would stay with the test.
        response = copy_context().run(transport.handle_request, api.build_request(**request))
        response.read()
        return response

    return send


class Smtp(socketserver.StreamRequestHandler):
    def handle(self):
        self.wfile.write(b"220 ready\r\n")
        for line in self.rfile:
            if line.upper().startswith(b"DATA"):
                self.wfile.write(b"354 go on\r\n")
                self.server.mails.append(
                    email.message_from_bytes(b"".join(iter(self.rfile.readline, b".\r\n")))
                )
            self.wfile.write(b"221 bye\r\n" if line.upper().startswith(b"QUIT") else b"250 ok\r\n")


@pytest.fixture
def mails(configure, settings):
    settings.EMAIL_BACKEND = "cocreate.accounts.passwords.MailBackend"
    with socketserver.TCPServer(("127.0.0.1", 0), Smtp) as server:
        server.mails = []
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        address = f"smtp://127.0.0.1:{server.server_address[1]}"
        configure(cocreate_smtp_url=address, cocreate_mail_from="studio@example.org")
        yield server.mails
        server.shutdown()
