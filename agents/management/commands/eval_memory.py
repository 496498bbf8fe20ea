import asyncio
import hashlib
import time
from pathlib import Path
from typing import Any

from django.conf import settings
from django.core.management.base import BaseCommand, CommandParser

from agents.evaluation.cases import Case, read_cases
from agents.evaluation.sandbox import remove_leftovers
from agents.evaluation.scoring import Result, report, run_case
from cocreate.db.migrate import migrate
from cocreate.db.threads import in_db
from cocreate.errors import Refusal, StartupError
from cocreate.llm.builtin import shared_engine
from cocreate.llm.errors import ModelError
from cocreate.llm.model_choice import require_model


class Command(BaseCommand):
    help = "Score memory, with the configured model, on a file of cases. Run it again to resume."
    requires_system_checks: list[str] = []

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("path", type=Path, help="JSON Lines, as docs/evaluation.md describes")
        parser.add_argument("--sample", type=int, help="take this many cases at random")
        parser.add_argument("--seed", type=int, default=1, help="for the sample")
        parser.add_argument("--fresh", action="store_true", help="discard the results of an earlier run")

    def handle(
        self, *args: Any, path: Path, sample: int | None, seed: int, fresh: bool, **options: Any
    ) -> None:
        if sample is not None and sample < 1:
            raise StartupError("--sample must be at least 1.")
        cases = read_cases(path, sample=sample, seed=seed)
        migrate()
        remove_leftovers()
        try:
            models = ", ".join(dict.fromkeys(str(require_model(small=small)) for small in (False, True)))
            digest = hashlib.sha256(models.encode() + path.read_bytes()).hexdigest()[:10]
            log = settings.DATA_DIR / "evaluations" / f"{path.stem}-{digest}.jsonl"
            log.parent.mkdir(exist_ok=True)
            if fresh:
                log.unlink(missing_ok=True)
            self.stderr.write(f"Model: {models}\nEach case's result goes to {log}", str)
            results = asyncio.run(self._run(cases, _resume(log), log))
        except ModelError as error:
            raise StartupError(f"{error} Run the same command again to resume.") from error
        finally:
            shared_engine.engine.stop()
        self.stdout.write(report(results))

    async def _run(self, cases: list[Case], done: dict[str, Result], log: Path) -> list[Result]:
        left = [case for case in cases if case.id not in done]
        began, before = time.monotonic(), len(done)
        at_once = [
            (await in_db(require_model, small=small)).capabilities.calls_at_once for small in (False, True)
        ]
        waiting = iter(left)

        async def work() -> None:
            for case in waiting:
                try:
                    result = done[case.id] = await run_case(case, list(done.values()))
                except Refusal as refusal:
                    raise StartupError(f"The case {case.id} cannot be played: {refusal}") from refusal
                with log.open("a", encoding="utf-8") as file:
                    file.write(result.model_dump_json() + "\n")
                number = len(done) - before
                minutes = (time.monotonic() - began) / number * (len(left) - number) / 60
                counts = ", ".join(
                    f"{name} {count}" for name, count in result.counts.items() if name != "cases"
                )
                place = f"[{len(cases) - len(left) + number}/{len(cases)}]"
                self.stderr.write(f"{place} {case.id}: {counts} (about {minutes:.0f} min left)", str)

        try:
            async with asyncio.TaskGroup() as group:
                for _ in range(min(at_once)):
                    group.create_task(work())
        except ExceptionGroup as failures:
            raise failures.exceptions[0] from None
        return [done[case.id] for case in cases]


def _resume(log: Path) -> dict[str, Result]:
    # Without its line end, the last line was cut off.
    lines = log.read_bytes().split(b"\n")[:-1] if log.exists() else []
    log.write_bytes(b"".join(line + b"\n" for line in lines))
    return {result.id: result for result in map(Result.model_validate_json, lines)}
