"""From the judges' verdicts to one report, and from a finding to a suggestion."""

from collections import defaultdict
from collections.abc import Sequence
from statistics import fmean
from typing import TYPE_CHECKING
from uuid import UUID

from django.db import transaction
from django.db.models import QuerySet
from django.utils.translation import gettext as _

from agents.review.models import Finding, Report
from cocreate.accounts.models import User
from cocreate.documents.actions import documents_of
from cocreate.documents.models import Document, Suggestion, Version
from cocreate.documents.suggestions import Edit, suggest_throughout
from cocreate.documents.versions import Author
from cocreate.errors import Refusal
from cocreate.projects.actions import announce_project
from cocreate.text import UNSTORABLE

if TYPE_CHECKING:
    from agents.review.reading import Remark, Verdict


def reports_of(user: User) -> QuerySet[Report]:
    documents = documents_of(user).filter(binned=False)
    return Report.objects.filter(Report.readable_by(user), version__document__in=documents)


def reports_on(document: Document, *, reader: User) -> QuerySet[Report]:
    reports = reports_of(reader).filter(version__document=document)
    reports = reports.select_related("version").defer("version__text")
    return reports.prefetch_related("findings__suggestion")


def _plain(text: str) -> str:
    return UNSTORABLE.sub("", text).strip()


@transaction.atomic
def save_report(version: Version, verdicts: Sequence["Verdict"], *, private_to: UUID | None = None) -> Report:
    """A passage ranks by the weight of all remarks on it, so what several judges agree on comes first."""
    remarks = [(verdict.judge.name, remark) for verdict in verdicts for remark in verdict.remarks]
    by_quote: dict[str, dict[str, Remark]] = defaultdict(dict)
    quoted = [
        (name, remark)
        for name, remark in remarks
        if remark.quote.strip() and remark.quote.strip() in version.text
    ]
    for name, remark in quoted:
        by_quote[remark.quote.strip()].setdefault(name, remark)
    report = version.reports.create(
        score=round(fmean(each.score for each in verdicts if each.score is not None), 1),
        verdicts=[
            {
                "key": each.judge.key,
                "name": each.judge.name,
                "score": each.score,
                "summary": _plain(each.summary),
                "error": each.error,
                "private_to": str(private_to or ""),
            }
            for each in verdicts
        ],
        misquoted=len(remarks) - len(quoted),
    )
    ranked = sorted(
        by_quote,
        key=lambda quote: (-sum(each.weight for each in by_quote[quote].values()), version.text.index(quote)),
    )
    for rank, quote in enumerate(ranked, 1):
        said = sorted(by_quote[quote].items(), key=lambda pair: -pair[1].weight)
        fixes = (_plain(remark.replacement) for name, remark in said if remark.fix is not None)
        report.findings.create(
            rank=rank,
            quote=quote,
            severity=said[0][1].weight,
            remarks=[{"judge": name, "problem": _plain(remark.problem)} for name, remark in said],
            fix=next((fix for fix in fixes if fix != quote), quote),
        )
    announce_project(version.document.project_id)
    return report


@transaction.atomic
def suggest_fix(*, finding: Finding, author: Author) -> Suggestion:
    """A judge does not say which of a repeated sentence is meant, so each gets one. Gives the first."""
    if finding.fix == finding.quote:
        raise Refusal(_("No judge proposed other words for this passage. Select it, and ask for a change."))
    document = finding.report.version.document
    edit = Edit(finding.quote, finding.fix, finding.remarks[0]["problem"])
    suggestion = suggest_throughout(
        document=document, edit=edit, author=author, private_to=finding.report.private_to
    )[0]
    finding.suggestion = suggestion
    finding.save(update_fields=["suggestion"])
    return suggestion


def as_text(report: Report) -> str:
    """For the agent."""
    scores = ", ".join(f"{each['name']} {each['score'] or 'failed'}" for each in report.verdicts)
    findings = [
        f'{each.rank}. "{each.quote}": {each.remarks[0]["problem"]}' for each in report.findings.all()
    ]
    return "\n".join(
        [f"The writer has the full report under Review. Score: {report.score} of 10 ({scores}).", *findings]
    )
