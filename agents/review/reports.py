"""From the judges' verdicts to one report, and from a finding to a suggestion."""

from collections.abc import Sequence
from dataclasses import dataclass
from hashlib import sha256
from statistics import fmean
from uuid import UUID

from django.db import transaction
from django.db.models import QuerySet
from django.utils.translation import gettext as _

from agents.review.critique import SEVERITIES, Critique, Remark, Span, occurrences
from agents.review.judges import Judge
from agents.review.models import Finding, Report, abridged
from cocreate.accounts.models import User
from cocreate.documents.actions import documents_of
from cocreate.documents.editing.versions import Author
from cocreate.documents.feedback.suggestions import Edit, suggest, suggest_throughout
from cocreate.documents.models import Document, Suggestion, Version
from cocreate.errors import Conflict, Refusal
from cocreate.llm.tokens import batches, estimate, head
from cocreate.projects.actions import announce_project
from cocreate.text.diff import changes, moved

SENTENCE_ENDS = tuple(".!?。！？")
# What several judges say of one passage.
Group = list[tuple[Judge, Remark]]


@dataclass(frozen=True)
class Verdict:
    judge: Judge
    critique: Critique
    error: str = ""


def reports_of(user: User) -> QuerySet[Report]:
    documents = documents_of(user).filter(binned=False)
    return Report.objects.filter(Report.readable_by(user), version__document__in=documents)


def reports_on(document: Document, *, reader: User) -> QuerySet[Report]:
    reports = reports_of(reader).filter(version__document=document)
    reports = reports.select_related("version").defer("version__text")
    return reports.prefetch_related("findings__suggestion")


def with_changes(reports: Sequence[Report]) -> list[tuple[Report, Report | None, float]]:
    """Each, newest first, with the last one before it by the same panel, and the change in score since that."""
    rows = []
    for index, report in enumerate(reports):
        before = next((each for each in reports[index + 1 :] if each.panel == report.panel), None)
        rows.append((report, before, round(report.score - before.score, 1) if before else 0))
    return rows


@transaction.atomic
def save_report(
    version: Version, verdicts: Sequence[Verdict], *, model: str, private_to: UUID | None = None
) -> Report:
    """Findings rank by severity, and then by the weight of all remarks, so what judges agree on comes early."""
    remarks = [(verdict.judge, remark) for verdict in verdicts for remark in verdict.critique.remarks]
    report = version.reports.create(
        score=round(fmean(each.critique.score for each in verdicts if each.critique.score is not None), 1),
        verdicts=[
            {
                "key": each.judge.key,
                "name": each.judge.name,
                "score": each.critique.score,
                "summary": each.critique.summary,
                "error": each.error,
                "private_to": str(private_to or ""),
                "digest": sha256(f"{model}\n{each.judge.prompt}".encode()).hexdigest()[:16],
            }
            for each in verdicts
        ],
        misquoted=sum(remark.is_misquoted for judge, remark in remarks),
    )
    groups = _grouped([(judge, remark) for judge, remark in remarks if not remark.is_misquoted])
    Finding.objects.bulk_create(
        _finding(report, rank, group) for rank, group in enumerate(sorted(groups, key=_precedence), 1)
    )
    announce_project(version.document.project_id)
    return report


def _grouped(remarks: Group) -> list[Group]:
    """The weightiest remark leads its group. A judge's second remark on a passage is another finding."""
    groups: list[Group] = []
    for judge, remark in sorted(remarks, key=lambda pair: -pair[1].weight):
        fitting = (
            group
            for group in groups
            if _share_a_passage(group[0][1], remark) and all(judge != other for other, said in group)
        )
        if group := next(fitting, None):
            group.append((judge, remark))
        else:
            groups.append([(judge, remark)])
    return groups


def _share_a_passage(first: Remark, second: Remark) -> bool:
    """Judges seldom quote to the same letter. But a word is not the section that it stands in."""
    if not first.places or len(first.places) != len(second.places):
        return not (first.places or second.places)
    (start, end), (other_start, other_end) = first.places[0], second.places[0]
    common = min(end, other_end) - max(start, other_start)
    return 2 * common > max(end - start, other_end - other_start)


def _precedence(group: Group) -> tuple[int, bool, int, int]:
    """Findings on the whole lead their severity."""
    lead = group[0][1]
    total = sum(remark.weight for judge, remark in group)
    return -lead.weight, bool(lead.places), -total, lead.places[0].start if lead.places else 0


def _finding(report: Report, rank: int, group: Group) -> Finding:
    """A fix fits only the words that its own judge quoted, so that judge's remark comes first."""
    first = next((pair for pair in group if pair[1].fix is not None), group[0])
    lead = first[1]
    return Finding(
        report=report,
        rank=rank,
        quote=lead.quote,
        start=lead.places[0].start if len(lead.places) == 1 else None,
        severity=group[0][1].weight,
        remarks=[
            {"judge": judge.name, "problem": remark.problem}
            for judge, remark in sorted(group, key=lambda pair: pair is not first)
        ],
        fix=lead.quote if lead.fix is None else lead.fix,
    )


def suggest_fix(*, finding: Finding, author: Author) -> Suggestion:
    """A finding on every place where its words stand makes one for each. Gives the first."""
    if not finding.has_fix:
        raise Refusal(_("No judge proposed other words for this finding. Ask the agent to work on it."))
    document, private_to = finding.report.version.document, finding.report.private_to
    edit = Edit(finding.quote, finding.fix, finding.remarks[0]["problem"])
    edits = [edit._replace(start=start) for start in _present_starts(finding)] or [edit]
    with transaction.atomic():
        if finding.start is None and finding.quote.endswith(SENTENCE_ENDS):
            made = suggest_throughout(document=document, edit=edit, author=author, private_to=private_to)
        else:
            made = suggest(document=document, edits=edits, author=author, private_to=private_to)
        finding.suggestion = made[0]
        finding.save(update_fields=["suggestion"])
    return made[0]


def _present_starts(finding: Finding) -> list[int]:
    """Empty if only its words can say where it stands now."""
    quote, then, now = finding.quote, finding.report.version.text, finding.report.version.document.text
    if finding.start is None:
        places = occurrences(quote, now, Span(0, len(now)))
        return [each.start for each in places if now.startswith(quote, each.start)]
    start = moved(finding.start, finding.start + len(quote), changes(then, now))
    if start is None and then.count(quote) > 1:
        raise Conflict(_("The passage has changed since."))
    return [] if start is None else [start]


def headline(report: Report) -> str:
    scores = ", ".join(f"{each['name']} {each['score'] or 'failed'}" for each in report.verdicts)
    return f"The writer has the full report under Review. Score: {report.score} of 10 ({scores})."


def as_text(report: Report, tokens: int) -> str:
    """For the agent: the verdicts, and as many whole findings as fit."""
    summaries = "\n".join(f"{each['name']}: {each['summary']}" for each in report.verdicts if each["summary"])
    opening = f"{headline(report)}\n{head(summaries, tokens // 4)}\n"
    findings, room = list(map(_described, report.findings.all())), tokens - estimate(opening) - 20
    shown = next(iter(batches(findings, room)), [])
    rest = f"\nFindings not shown here: {len(findings) - len(shown)}." if len(shown) < len(findings) else ""
    return opening + head("\n".join(shown), room) + rest


def _described(finding: Finding) -> str:
    place = f'"{finding.excerpt}"' if finding.quote else "the whole text"
    lines = [f"{finding.rank}. ({SEVERITIES[finding.severity - 1]}) {place}"]
    lines += [f"   {each['judge']}: {each['problem']}" for each in finding.remarks]
    if finding.has_fix:
        lines.append(f'   Fix: "{abridged(finding.fix)}"' if finding.fix else "   Fix: cut it.")
    return "\n".join(lines)
