import pytest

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
