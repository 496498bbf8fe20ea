"""Sign-in that also checks ownership, so that a stranger gets 404 before Ninja reads the request."""

from typing import Any

from django.http import HttpRequest
from ninja.security.base import AuthBase

from cocreate.accounts.auth import Browser, Token
from cocreate.db.rows import find
from cocreate.documents.actions import find_document
from cocreate.projects.actions import find_project
from modes.actions import modes_of


class MemberCheck(AuthBase):
    def __call__(self, request: HttpRequest) -> Any:
        user: Any = super().__call__(request)  # type: ignore[safe-super]
        ids = request.resolver_match.kwargs if user and request.resolver_match else {}
        if "project_id" in ids:
            find_project(user, ids["project_id"])
        if "document_id" in ids:
            find_document(user, ids["document_id"])
        if "mode_id" in ids:
            find(modes_of(user), pk=ids["mode_id"])
        return user


class MemberToken(MemberCheck, Token):
    pass


class MemberBrowser(MemberCheck, Browser):
    pass


MEMBER_AUTH = [MemberToken(), MemberBrowser()]
