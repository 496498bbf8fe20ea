"""The built-in model's life: downloaded, loaded, warmed, served and stopped."""

import json
import logging
import secrets
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any, Literal

from cocreate.llm.builtin.child_process import LOG_NAME, Child
from cocreate.llm.builtin.failure import Cause, Failure
from cocreate.llm.builtin.model_files import (
    HubFile,
    check_source,
    find_model,
    parse_source,
    require_engine,
    require_gguf,
)
from cocreate.llm.builtin.slots import CONTEXT_WINDOW, request_options

__all__ = ["CONTEXT_WINDOW", "Endpoint", "Engine", "State", "Status", "check_source", "request_options"]

logger = logging.getLogger(__name__)

State = Literal["absent", "downloading", "converting", "loading", "warming", "ready", "failed"]
WarmUp = Callable[[], dict[str, Any]]


@dataclass(frozen=True)
class Status:
    state: State
    done: int = 0
    """Bytes while downloading or converting, tokens while warming."""
    total: int = 0
    """0 when unknown."""
    error: str = ""


@dataclass(frozen=True)
class Endpoint:
    base_url: str
    api_key: str = field(repr=False)


class Engine:
    """Runs one model at a time, and keeps downloads in `folder`. Safe to call from any thread."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder.absolute()
        self._lock = threading.Lock()
        self._attempt: Attempt | None = None

    def start(self, source: str, warm_up: WarmUp) -> None:
        """Returns at once; follow it with status(). `warm_up` is called in another thread, after loading."""
        with self._lock:
            previous = self._attempt
            if previous and previous.source == source and not previous.failure:
                return
            self._attempt = Attempt(source, self.folder, warm_up)
            self._attempt.begin(replacing=previous)

    def status(self) -> Status:
        attempt = self._attempt
        if attempt is None:
            return Status("absent")
        return Status("failed", error=attempt.failure.sentence()) if attempt.failure else attempt.status

    def endpoint(self) -> Endpoint | None:
        """None until ready. The port and key change with every start."""
        attempt = self._attempt
        return attempt.endpoint if attempt and not attempt.failure else None

    def is_downloaded(self, source: str) -> bool:
        """Whether start() would do without the network."""
        try:
            model = find_model(parse_source(source), self.folder)
            return model is not None and model.is_file()
        except (Failure, OSError):
            return False

    def stop(self) -> None:
        """Returns when the child process is gone. A partial download is kept for the next start."""
        with self._lock:
            attempt, self._attempt = self._attempt, None
        if attempt:
            attempt.cancel()


class Cancelled(Exception):
    pass


class Attempt:
    """One start of one model. Each has its own state, so a replaced one cannot overwrite its successor's."""

    def __init__(self, source: str, folder: Path, warm_up: WarmUp) -> None:
        self.source = source
        self.folder = folder
        self.warm_up = warm_up
        self.status = Status("loading")
        self.endpoint: Endpoint | None = None
        self.failure: Failure | None = None
        self._lock = threading.Lock()
        self._cancelled = False
        self._child: Child | None = None
        self._replaced: Attempt | None = None

    def begin(self, replacing: "Attempt | None") -> None:
        self._replaced = replacing
        threading.Thread(target=self._run, name="builtin-model", daemon=True).start()

    def cancel(self) -> None:
        with self._lock:
            self._cancelled = True
            child = self._child
        if child:
            child.kill()
        self._end_replaced()

    def _end_replaced(self) -> None:
        if replaced := self._replaced:
            replaced.cancel()
            self._replaced = None

    def _run(self) -> None:
        try:
            # First, so that two models are never in memory together.
            self._end_replaced()
            require_engine()
            source = parse_source(self.source)
            self.folder.mkdir(parents=True, exist_ok=True)
            if isinstance(source, HubFile) and not find_model(source, self.folder):
                self._fetch(source)
            model = find_model(source, self.folder)
            if model is None:
                raise Failure(Cause.NO_SUCH_FILE, source)
            self._serve(model)
        except Cancelled:
            pass
        except Failure as failure:
            self.failure = failure
        except OSError as error:
            self.failure = Failure.of_disk(error, self.folder)
        except Exception:
            # Left to end the thread, it would leave the status at "loading" for good.
            logger.exception("The built-in model could not be started.")
            self.failure = Failure(Cause.CRASHED, self.folder / LOG_NAME)

    def _fetch(self, source: HubFile) -> None:
        self.status = Status("downloading")
        with self._spawn("download_process", {"source": asdict(source)}) as child:
            for event in child.events():
                self.status = Status(**event)

    def _serve(self, model: Path) -> None:
        require_gguf(model)
        self.status = Status("loading")
        api_key = secrets.token_urlsafe(32)
        with self._spawn("server_process", {"model": str(model), "api_key": api_key}) as child:
            for event in child.events():
                endpoint = Endpoint(f"{event['address']}/v1", api_key)
                self._warm(endpoint)
                if child.process.poll() is None:
                    self.endpoint = endpoint
                    self.status = Status("ready")
        raise Failure(Cause.CRASHED, child.log)

    def _warm(self, endpoint: Endpoint) -> None:
        self.status = Status("warming")
        try:
            for done, total in read_prefix(endpoint.base_url, endpoint.api_key, self.warm_up()):
                self.status = Status("warming", done, total)
        except Exception as error:
            if not self._cancelled:
                logger.warning(
                    "The built-in model was not warmed, so its first reply will be slow: %r", error
                )

    @contextmanager
    def _spawn(
        self, task: Literal["download_process", "server_process"], order: dict[str, Any]
    ) -> Iterator[Child]:
        with self._lock:
            if self._cancelled:
                raise Cancelled
            child = self._child = Child(task, order, self.folder)
        try:
            yield child
        finally:
            child.close()


def read_prefix(base_url: str, api_key: str, prompt: dict[str, Any]) -> Iterator[tuple[int, int]]:
    """Yields tokens read and tokens in all."""
    import httpx

    messages = list(prompt["messages"])
    # Many templates refuse a conversation in which the user has not spoken.
    if not any(message["role"] == "user" for message in messages):
        messages.append({"role": "user", "content": "Hello"})
    body = {**prompt, **request_options(background=False), "messages": messages}
    with httpx.stream(
        "POST",
        f"{base_url}/chat/completions",
        json={**body, "stream": True, "max_tokens": 1},
        headers={"Authorization": f"Bearer {api_key}"},
        timeout=300,
        trust_env=False,
    ) as response:
        response.raise_for_status()
        for line in response.iter_lines():
            if line.startswith("data: {") and (progress := json.loads(line[6:]).get("prompt_progress")):
                yield progress["processed"], progress["total"]
