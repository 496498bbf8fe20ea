"""Scores Check continuity on a book with planted slips, using the model that the environment names.

COCREATE_MODEL=… python -m tests.story.evaluation hound.txt [--chapters 1 8 10]
"""

import argparse
import asyncio
import os
import re
import tempfile
import time
import tomllib
from contextlib import aclosing
from pathlib import Path

PLAN = tomllib.loads(Path(__file__).with_name("hound.toml").read_text("utf-8"))
CHINESE = {
    "第一章": "林夏二十三岁那年回到青石镇。她是家里的独生女，左手腕上有一道旧疤。\n\n"
    "三月初五，她在渡口的茶棚里第一次见到周明远。他是镇上的邮差，从小怕水，不会游泳。",
    "第二章": "周明远对巡警说自己那晚一直在家。其实他去了码头，只是不敢讲。\n\n"
    "入夏以后，小夏剪短了长发。她的亲哥哥从省城来信，催她回去。",
    "第三章": "林夏挽起袖子，露出右手腕上的那道旧疤，左手腕却光洁如初。\n\n"
    "“还记得吗？我们头一回见面是在火车站。”周明远说。她点点头，摸了摸自己的短发。",
}


def renamed(text):
    names = PLAN["names"] | {old.upper(): new.upper() for old, new in PLAN["names"].items()}
    return re.sub(rf"\b({'|'.join(names)})(?=[sS]?\b)", lambda found: names[found[1]], text)


def with_addition(text, addition):
    after = r"\s+".join(map(re.escape, renamed(addition["after"]).split()))
    return re.sub(after, lambda found: f"{found[0]} {renamed(addition['text'])}", text, count=1)


def chapters_of(path, numbers=None):
    text = renamed(path.read_text("utf-8-sig"))
    for addition in PLAN["additions"]:
        text = with_addition(text, addition)
        assert renamed(addition["text"]) in text, addition
    _front, *parts = re.split(r"(?m)^(Chapter \d+)\. .*$", text)
    chapters = enumerate(zip(parts[0::2], parts[1::2], strict=True), 1)
    return {name: text.strip() for number, (name, text) in chapters if not numbers or number in numbers}


class Book:
    """It makes the calls that the jobs would, without a worker and with more at once."""

    def __init__(self, sandbox, model, at_once):
        self.user, self.project, self.model = sandbox.user, sandbox.project, model
        self.slots = asyncio.Semaphore(at_once)

    def add(self, chapters):
        for name, text in chapters.items():
            create_document(project=self.project, author=Author(self.user), name=name, text=text)
        self.story = Story.objects.create(project=self.project)

    def edit(self):
        first = self.project.documents.first()
        text = with_addition(first.text, PLAN["edit"])
        save_text(document=first, text=text, base_revision=first.revision, author=Author(self.user))

    async def work(self, task):
        """Gives the tokens in and out."""
        before = await in_db(usage.totals, project_id=self.project.pk)
        with usage.charged_to(user_id=None, project_id=self.project.pk):
            await in_db(place_facts, self.story)
            for stage in STAGES[task]:
                began, calls = time.monotonic(), await in_db(PLANS[stage], self.story, self.model)
                results = await asyncio.gather(*map(self.answers, calls))
                for call, answers in zip(calls, results, strict=True):
                    await in_db(self.store, call, answers)
                if count := sum(len(each.questions) for each in calls):
                    print(f"  {stage}: {count} requests, {time.monotonic() - began:.0f} s", flush=True)
        after = await in_db(usage.totals, project_id=self.project.pk)
        return after.input_tokens - before.input_tokens, after.output_tokens - before.output_tokens

    async def answers(self, call):
        try:
            return await answers_to(call, self.model, self.slots)
        except ModelError as error:
            return error

    def store(self, call, answers):
        try:
            if isinstance(answers, ModelError):
                raise answers
            restartable(call.store)(answers)
        except ModelError as error:
            print(f"  A call failed: {error}", flush=True)

    async def ask(self, question):
        def begin():
            self.user.conversations.all().delete()
            return start_turn(user=self.user, project_id=self.project.pk, body=ChatIn(message=question))[0]

        def reply(run):
            run.refresh_from_db()
            text = run.error or run.conversation.messages.filter(role="assistant").last().content
            links = self.story.facts.filter(anchor__in=re.findall(r"#passage-(\w+)", text))
            return "\n".join(
                [text, *(f"    links to {each.document}: {one_line(each.quote)}" for each in links)]
            )

        async with aclosing(runner.launch(run := await in_db(begin))) as events:
            async for _event in events:
                pass
        return await in_db(reply, run)

    def findings(self):
        return contradictions_in(self.project)


def shown(finding):
    quotes = (
        f"    {each.document_name}: “{one_line(each.quote)}”" for each in (finding.first, finding.second)
    )
    return "\n".join([f"  {finding.problem}", *quotes, f"    fix: {finding.old} → {finding.new}"])


def score(findings, chapters):
    slips = [
        each
        for each in PLAN["additions"]
        if "against" in each and any(renamed(each["text"]) in text for text in chapters.values())
    ]

    def quotes(fact, slip):
        start = chapters[fact.document_name].find(added := renamed(slip["text"]))
        return start >= 0 and start < fact.start + len(fact.quote) and fact.start < start + len(added)

    def opposes(fact, slip):
        text = chapters[fact.document_name]
        paragraph = text[: fact.start].rpartition("\n\n")[2] + text[fact.start :].partition("\n\n")[0]
        return re.search(renamed(slip["against"]), one_line(paragraph))

    found, right = [], set()
    for slip in slips:
        own = [
            each
            for each in findings
            for one, other in ((each.first, each.second), (each.second, each.first))
            if quotes(one, slip) and opposes(other, slip)
        ]
        right |= set(own)
        found += own[:1]
        print(
            f"{'FOUND' if own else 'MISSED'} {slip['kind']}: {renamed(slip['text'])}",
            *map(shown, own),
            sep="\n",
        )
    for finding in (each for each in findings if each not in right):
        on_slip = any(quotes(fact, slip) for slip in slips for fact in (finding.first, finding.second))
        print(f"FALSE ALARM{' (it quotes a slip, so read it)' if on_slip else ''}\n{shown(finding)}")
    return f"Found {len(found)} of {len(slips)}, with {len(findings) - len(right)} false alarms."


async def english(book, chapters):
    await in_db(book.add, chapters)
    estimate = (await in_db(overview_of, book.project)).check_cost
    reading = await book.work("read")
    check = await book.work("check")
    before = await in_db(book.findings)
    result = score(before, chapters)
    await in_db(book.edit)
    again = await book.work("check")
    new = [shown(each) for each in await in_db(book.findings) if each not in before]
    print(f"After the edit “{renamed(PLAN['edit']['text'])}”:", *new or ["  nothing new"], sep="\n")
    counts = await in_db(lambda: (book.story.facts.count(), book.story.subjects.count()))
    print(f"\n{result} {counts[0]} facts on {counts[1]} subjects.")
    print(
        f"Tokens in and out: first reading {reading}, first check {check}; estimated for both {estimate[:2]}."
    )
    print(
        f"Checking again after one edit: {again}, 1/{sum(reading) / max(sum(again), 1):.1f} of the first reading."
    )
    for question, expected in PLAN["questions"]:
        print(
            f"\n{renamed(question)} (expected: {renamed(expected)})\n{await book.ask(renamed(question))}",
            flush=True,
        )


async def chinese(book):
    await in_db(book.add, CHINESE)
    await book.work("check")
    findings = map(shown, await in_db(book.findings))
    answer = await book.ask("林夏第一次见到周明远是在哪里？")
    summaries = (await in_db(synopses, book.project)).values()
    expected = "Chinese. Expected: the only child's brother, the scar's wrist and the first meeting; not the lie or the hair."
    return "\n".join(["", expected, *findings, *summaries, answer])


async def main(chapters, at_once):
    model = await in_db(require_model, small=True)
    at_once = at_once or model.capabilities.calls_at_once
    async with open_sandbox() as one, open_sandbox() as other:
        books = english(Book(one, model, at_once), chapters), chinese(Book(other, model, at_once))
        results = await asyncio.gather(*books) if at_once > 1 else [await each for each in books]
        print(results[1])


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("book", type=Path)
    parser.add_argument("--chapters", type=int, nargs="+", help="take only those with these numbers")
    parser.add_argument("--at-once", type=int, help="requests at a time")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        os.environ |= {"COCREATE_DATA_DIR": folder, "DJANGO_SETTINGS_MODULE": "cocreate.settings"}
        import django

        django.setup()
        from agents import runner
        from agents.evaluation.sandbox import open_sandbox
        from agents.turns.chat_input import ChatIn
        from agents.turns.start import start_turn
        from cocreate.db.migrate import migrate
        from cocreate.db.threads import in_db
        from cocreate.db.transactions import restartable
        from cocreate.documents.actions import create_document
        from cocreate.documents.editing.saving import save_text
        from cocreate.documents.editing.versions import Author
        from cocreate.llm import usage
        from cocreate.llm.builtin import shared_engine
        from cocreate.llm.errors import ModelError
        from cocreate.llm.model_choice import require_model
        from cocreate.story.edit_tracking import place_facts
        from cocreate.story.jobs import PLANS, STAGES
        from cocreate.story.model_calls import answers_to
        from cocreate.story.models import Story
        from cocreate.story.passages import one_line
        from cocreate.story.queries import contradictions_in, overview_of, synopses

        migrate()
        try:
            asyncio.run(main(chapters_of(options.book, options.chapters), options.at_once))
        finally:
            shared_engine.engine.stop()
