"""Which parts of a message are the writer's own statements. The model is shown nothing else."""

import re

from cocreate.llm.tokens import sentences_of
from memory.model_calls import abridged
from memory.secret_formats import holds_secret
from memory.small_model.secrets import names_secret
from memory.small_model.terms import terms

# In tokens. Of a longer message the two ends are read, which already takes a CPU minutes.
LONGEST = 3000
COURTESIES = terms(
    """hi hello hey there morning bye thanks thank ok okay yes oh wow well sure right true good great nice cool
    fine perfect interesting fascinating helpful help sounds makes sense see point hear lot really very much
    你好谢谢嗯行对没问题明白收到辛苦啦"""
)
# The writer says outright that this is not to last, or not yet decided.
PASSING = re.compile(
    r"(?<!not )\b(just|only) (this|for this) (once|time)\b|\b(this|one) time only\b|\bas an exception\b"
    r"|\b(nothing|not yet|haven['’]t|not) decided\b|\bnot sure yet\b|\b(I['’]ll|I will|let me) think about\b"
    r"|破例|下不为例|(?<!不)[仅只就](此|这)一?[次回]|再想想|再考虑|先不定|还没[定想]",
    re.IGNORECASE,
)

SET_OFF = re.compile(
    r'(?ms)^>[^\n]*|^[ \t]*(```|~~~).*?(^[ \t]*\1[ \t]*$|\Z)|^[ \t]*("""|-{3,}|={3,}).*?^[ \t]*\3[ \t]*$'
)
# A request to work on some text, up to the colon or blank line after which that text comes.
HANDS_OVER = re.compile(
    r"(\b(proofread|polish|translate|summari[sz]e|review|edit|rewrite|rephrase|fix|check|improve|shorten|tighten"
    r"|critique|continue|reply to|think of|look at)\b[^:.\n]{0,20}\b(this|these|following|below)\b"
    r"|^(please )?(proofread|polish|translate|summari[sz]e|rewrite|rephrase)\b"
    r"|\b(here(['’]s| is)|this is|i found|pasting|read this)\b[^:.\n]{0,30}"
    r"\b(draft|text|post|article|e-?mail|letter|page|chapter|scene|passage|line|review|comment|transcript)\b"
    r"|(校对|润色|翻译|总结|概括|修改|改写|改改|检查|点评|看看|看一下|续写|回复)[^：:。\n]{0,8}(这|以下|下面|一下)|翻译成"
    r"|(这是|下面是|以下是)[^：:。\n]{0,14}(稿|文章|邮件|来信|网页|原文|片段|台词|评论|留言)"
    r"|台词)[^:：.。\n]{0,60}([:：](?!//|\d\d)|(?=\n\n))"
    r"|(\b(he|she|they|someone|reader|character|villain|narrator|it) (says?|said|writes|wrote)|他说|她说|写道)[:：]",
    re.IGNORECASE | re.MULTILINE,
)
ANNOUNCES_RULE = re.compile(
    r"\b(from now on|rules?|preferences?|decision|guidelines?|every)\b|以后|今后|规[则矩范]|要求|设定|计划|决定",
    re.IGNORECASE,
)
QUOTED = re.compile(r'\s*("[^"]*"|“[^”]*”|「[^」]*」)')


def after_pasted(text: str) -> str:
    """Nothing marks where a pasted text ends. A short last paragraph after a longer one may be the writer again."""
    pasted, _, last = text.strip().rpartition("\n\n")
    return last if len(last) < 200 and len(pasted) > 50 else ""


def _without_material(text: str) -> str:
    kept = []
    while found := HANDS_OVER.search(text):
        before, rest = text[: found.end()], text[found.end() :]
        if ANNOUNCES_RULE.search(found[0]):
            text = rest
        elif marked := QUOTED.match(rest) or SET_OFF.match(rest, len(rest) - len(rest.lstrip())):
            text = rest[marked.end() :]
        else:
            text = after_pasted(rest)
        kept.append(before)
    return SET_OFF.sub("", "\n".join([*kept, text]))


def is_courtesy(words: str) -> bool:
    """Only a greeting, thanks or assent, which needs no model to be passed over."""
    orders = re.search(r'\b(use|never|always|no|not|don.t)\b|["“不别要用]', words, re.IGNORECASE)
    return terms(words) <= COURTESIES and not orders


def statements(message: str) -> list[str]:
    """Its sentences, without pasted or quoted material, one-off wishes and secrets."""
    return [
        sentence
        for sentence in sentences_of(_without_material(abridged(message, LONGEST)))
        if re.search(r"\w", sentence)
        and not (
            QUOTED.fullmatch(sentence)
            or PASSING.search(sentence)
            or holds_secret(sentence)
            or names_secret(sentence)
        )
    ]
