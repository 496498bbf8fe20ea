"""The routes of both APIs that a limited token may use. One that is not listed here is closed to it.

Left out on purpose is whatever lets someone in, or could outlast the token: tokens, the password and the address,
invitations, members' roles and links.
"""

import re

from django.http import HttpRequest
from django.utils.translation import gettext as _

from cocreate.errors import Forbidden, NotFound
from cocreate.token_limits import UNLIMITED, limits, reaches, require_whole_account, require_writing

# These find what they work on through `projects_of`, and touch nothing else of the account.
IN_A_PROJECT = """
GET /api/v1/models
GET /api/v1/projects
GET PATCH DELETE /api/v1/projects/*
GET /api/v1/projects/*/usage
GET /api/v1/projects/*/members
GET /api/v1/projects/*/search
GET /api/v1/projects/*/export
GET /api/v1/projects/*/archive
GET PATCH /api/v1/projects/*/export-settings
POST DELETE /api/v1/projects/*/cover
POST DELETE /api/v1/projects/*/word-template
GET /api/v1/projects/*/converter-download
GET POST /api/v1/projects/*/phases
POST /api/v1/projects/*/advance
PATCH DELETE /api/v1/phases/*
GET POST /api/v1/projects/*/personas
PATCH DELETE /api/v1/personas/*

GET POST /api/v1/projects/*/documents
POST /api/v1/projects/*/documents/import
POST /api/v1/projects/*/markdown
POST /api/v1/projects/*/images
GET /api/v1/images/*
GET PUT PATCH DELETE /api/v1/documents/*
GET POST /api/v1/documents/*/live
POST /api/v1/documents/*/duplicate
POST /api/v1/documents/*/up-to-date
GET /api/v1/documents/*/parts
POST /api/v1/documents/*/split
POST /api/v1/documents/*/join
POST /api/v1/documents/*/unwrap
POST /api/v1/documents/*/import
GET /api/v1/projects/*/manuscript
GET /api/v1/projects/*/progress
PATCH /api/v1/projects/*/goals
POST /api/v1/projects/*/replace
POST /api/v1/replacements/*/undo
GET /api/v1/documents/*/export
GET /api/v1/documents/*/versions
GET PATCH /api/v1/versions/*
GET /api/v1/versions/*/diff
POST /api/v1/versions/*/restore
POST /api/v1/versions/*/undo
GET DELETE /api/v1/drafts/*
POST /api/v1/drafts/*/keep

GET POST /api/v1/documents/*/suggestions
POST /api/v1/documents/*/suggestions/*
GET DELETE /api/v1/suggestions/*
POST /api/v1/suggestions/*/*
GET POST /api/v1/documents/*/comments
PATCH DELETE /api/v1/comments/*
POST /api/v1/comments/*/replies
POST /api/v1/comments/*/retry
GET POST /api/v1/projects/*/judges
PATCH DELETE /api/v1/projects/*/judges/*
GET /api/v1/documents/*/reports
POST /api/v1/findings/*/suggest
GET POST /api/v1/projects/*/batches
GET DELETE /api/v1/batches/*
POST /api/v1/batches/*/start
POST /api/v1/batches/*/stop
POST /api/v1/batches/*/suggestions/*
GET PUT DELETE /api/v1/documents/*/translation

GET POST /api/v1/projects/*/sources
DELETE /api/v1/sources/*
GET POST /api/v1/projects/*/references
POST /api/v1/projects/*/references/import
PATCH DELETE /api/v1/references/*
GET PUT POST /api/v1/projects/*/citation-style
GET DELETE /api/v1/documents/*/citation-checks
GET POST /api/v1/projects/*/attachments
GET DELETE /api/v1/attachments/*
POST /api/v1/attachments/*/share
POST /api/v1/attachments/*/move

GET PATCH DELETE /api/v1/projects/*/story
POST /api/v1/projects/*/story/read
POST /api/v1/projects/*/story/check
POST /api/v1/projects/*/story/stop
GET /api/v1/projects/*/story/synopses
GET /api/v1/projects/*/story/subjects
GET /api/v1/projects/*/story/notes
GET /api/v1/projects/*/story/passages/*
PUT /api/v1/documents/*/synopsis
PATCH /api/v1/subjects/*
PATCH DELETE /api/v1/notes/*
GET /api/v1/projects/*/contradictions
PATCH /api/v1/contradictions/*
POST /api/v1/contradictions/*/suggest

GET POST /api/v1/projects/*/memories
GET /api/v1/projects/*/memories/export
POST /api/v1/projects/*/memories/import
POST /api/v1/projects/*/memories/from-guide
POST /api/v1/projects/*/memories/from-edits
POST /api/v1/projects/*/memories/from-list
POST /api/v1/projects/*/memories/approve
POST /api/v1/projects/*/memories/dismiss
GET POST DELETE /api/v1/projects/*/memories/from-conversations
GET PATCH DELETE /api/v1/memories/*
POST /api/v1/memories/*/settle
POST /api/v1/memories/*/share
POST /api/v1/memories/*/erase
POST /api/v1/memories/*/move
GET /api/v1/memories/*/history
GET /api/v1/memories/*/outdated
POST /api/v1/memories/*/update-documents
POST /api/v1/memory-changes/*/undo
GET PATCH /api/v1/projects/*/memory-settings
GET /api/v1/projects/*/memory-jobs
POST /api/v1/documents/*/check
GET POST /api/v1/projects/*/consolidations
GET /api/v1/consolidations/*
POST /api/v1/consolidations/*/apply

POST /api/v1/projects/*/chat
GET /api/v1/projects/*/messages
GET POST /api/v1/projects/*/conversations
POST /api/v1/projects/*/conversations/import
POST /api/v1/projects/*/conversation-uploads
DELETE /api/v1/conversation-uploads/*
POST /api/v1/conversation-uploads/*/import
GET PATCH DELETE /api/v1/conversations/*
GET /api/v1/conversations/*/messages
GET /api/v1/conversations/*/export
GET /api/v1/conversations/*/proposals
DELETE /api/v1/proposals/*
DELETE /api/v1/messages/*
POST /api/v1/messages/*/resend
GET /api/v1/messages/*/attempts
POST /api/v1/messages/*/choose
GET /api/v1/runs/*
GET /api/v1/runs/*/events
GET /api/v1/runs/*/memories
POST /api/v1/runs/*/retry
POST /api/v1/runs/*/cancel

GET /assistants
ASK /assistants/search
ASK /assistants/count
GET /assistants/*
ASK /assistants/*/versions
GET /assistants/*/graph
GET /assistants/*/schemas
GET /assistants/*/subgraphs
GET /assistants/*/subgraphs/*
GET POST /threads
ASK /threads/search
ASK /threads/count
GET PATCH DELETE /threads/*
POST /threads/*/copy
GET POST /threads/*/state
ASK /threads/*/state/checkpoint
GET /threads/*/state/*
GET ASK /threads/*/history
GET POST /threads/*/runs
POST /threads/*/runs/stream
POST /threads/*/runs/wait
GET DELETE /threads/*/runs/*
GET /threads/*/runs/*/join
GET /threads/*/runs/*/stream
POST /threads/*/runs/*/cancel
POST /runs
POST /runs/stream
POST /runs/wait
GET PUT DELETE /store/items
ASK /store/items/search
ASK /store/namespaces
"""

OF_THE_ACCOUNT = """
GET /api/v1/account
GET /api/v1/account/export
POST /api/v1/projects
POST /api/v1/projects/import
POST /api/v1/projects/*/template
GET /api/v1/templates
DELETE /api/v1/templates/*
GET POST /api/v1/memories
GET /api/v1/memories/export
POST /api/v1/memories/import
GET POST /api/v1/modes
PATCH DELETE /api/v1/modes/*
POST /api/v1/modes/*/copy
POST /api/v1/modes/*/move
POST /api/v1/modes/*/restore
GET POST /api/v1/modes/*/files
GET POST /api/v1/actions
PATCH DELETE /api/v1/actions/*
GET POST /api/v1/profiles
PATCH DELETE /api/v1/profiles/*
GET POST /api/v1/profiles/*/samples
POST /api/v1/profiles/*/samples/import
DELETE /api/v1/profiles/*/samples/*
POST /api/v1/profiles/*/describe
GET /api/v1/notifications
POST /api/v1/notifications/read
POST /api/v1/notifications/*/read
POST /assistants
PATCH DELETE /assistants/*
POST /assistants/*/latest
"""


def _parse(table: str) -> dict[str, bool]:
    """Whether each route changes anything. ASK is a POST that only reads."""
    lines = (line.split() for line in table.splitlines() if line)
    return {
        f"{method.replace('ASK', 'POST')} {path}": method not in ("GET", "ASK")
        for *methods, path in lines
        for method in methods
    }


PROJECT_ROUTES, ACCOUNT_ROUTES = _parse(IN_A_PROJECT), _parse(OF_THE_ACCOUNT)


def require_open_route(request: HttpRequest) -> None:
    if limits.get() == UNLIMITED:
        return
    match = request.resolver_match
    assert match
    route = f"{request.method} /{re.sub('<[^>]+>', '*', match.route)}"
    changes = PROJECT_ROUTES.get(route, ACCOUNT_ROUTES.get(route))
    if changes is None:
        raise Forbidden(_("A limited token cannot do that. Use the studio, or a token without limits."))
    if changes:
        require_writing()
    if route in ACCOUNT_ROUTES:
        require_whole_account()
    # A prepared query knows nothing of the limit, and a turn finds its project with one.
    if "project_id" in match.kwargs and not reaches(match.kwargs["project_id"].lower()):
        raise NotFound(_("No such %(thing)s.") % {"thing": _("project")})
