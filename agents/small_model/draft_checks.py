"""Whether the writer should see a draft before it is applied, by lists of words: a small model cannot judge that."""

import re
from dataclasses import replace

from agents.writing.draft_checks import has_new_tags, is_in_other_script
from agents.writing.write_request import WriteRequest
from cocreate.documents.models import Draft
from cocreate.llm.tokens import estimate
from cocreate.text.cjk import is_chinese

NEGATED = re.compile(
    r"(\b(not|never|without|no)\b|n['’]t\b|不要|不能|不许|(?<![特分区级个告识类])别(?![的人]))[^,.;!?，。；！？\n]*",
    re.IGNORECASE,
)
LESS = re.compile(
    r"\b(shorte|it short|concise|condens|summar|cut\b|trim|halve|in half|delet|remov|tweet|(under|at most) \d)"
    # "Follow the brief" and "按大纲" name what to write from, not a length.
    r"|(?<!the )(?<!its )\b(brief|outline)|(?<![按照据])大纲"
    r"|[缩删减]|短一?[点些]|更短|简短|精简|简洁|摘要|总结|概括|去掉|只[留保]|字以内",
    re.IGNORECASE,
)
LANGUAGE = re.compile(
    r"translat|\b(in|to|into) (english|chinese|mandarin|japanese)|译|[英汉日法德][文语]|(?<!其)中文",
    re.IGNORECASE,
)
OMISSION = re.compile(
    r"[\[(（【<][^\n\])）】>]{0,60}(unchanged|remains the same|rest of the|omitted|不变|省略|同上)[^\n\])）】>]{0,60}[\])）】>]"
    r"|(\.\.\.|…) ?(the )?(rest of|remaining|existing code)",
    re.IGNORECASE,
)
REFUSAL = re.compile(
    r"\s*((I['’]m sorry|Sorry),? (but )?)?I (can['’]?t|cannot|won['’]t|am unable to) (help|assist|comply|do that)"
    r"|\s*(很|非常)?(抱歉|对不起)，?我(无法|不能)"
)
# In tokens. Shorter texts halve for ordinary reasons.
LONG = 120


def allowing(write_request: WriteRequest, wish: str) -> WriteRequest:
    """With what the writer's own words ask for. A miss only means that they are asked before it is applied."""
    wish = NEGATED.sub("", wish)
    return replace(
        write_request,
        may_shrink=write_request.may_shrink or bool(LESS.search(wish)),
        may_change_language=write_request.may_change_language or bool(LANGUAGE.search(wish)),
    )


def reason_to_hold(draft: Draft, write_request: WriteRequest) -> str:
    for source, text in zip(draft.sources, draft.finished, strict=True):
        if has_new_tags(source, text):
            return Draft.Hold.ECHO
        if not source.strip():
            continue
        if not text.strip():
            return Draft.Hold.EMPTY
        if (
            len(OMISSION.findall(text)) > len(OMISSION.findall(source))
            or (REFUSAL.match(text) and not REFUSAL.match(source))
            or estimate(source) > max(LONG, (10 if write_request.may_shrink else 2) * estimate(text))
        ):
            return Draft.Hold.SHRUNK
        keeps_language = not (write_request.may_change_language or draft.document.is_code)
        if keeps_language and (is_chinese(source) != is_chinese(text) or is_in_other_script(source, text)):
            return Draft.Hold.LANGUAGE
    return ""
