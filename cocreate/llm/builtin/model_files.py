"""Where a model comes from, and where it is kept once it has arrived."""

import os
import re
from dataclasses import dataclass, replace
from importlib.util import find_spec
from pathlib import Path
from urllib.parse import unquote

from cocreate.llm.builtin.failure import Cause, Failure

# No part starts with a dot or holds a separator, so a name cannot lead out of the models folder.
NAME = r"[A-Za-z0-9_][A-Za-z0-9_.-]*"
PART = r"\w[\w.+ ()=,-]*"
FILE = rf"(?P<name>(?:{PART}/)*{PART}\.(?i:gguf))"
HUB_NAME = re.compile(rf"(?P<repository>{NAME}/{NAME})/{FILE}")
HUB_ADDRESS = re.compile(
    rf"(?:https?://)?(?:www\.)?(?:huggingface|hf)\.co/(?P<repository>{NAME}/{NAME})"
    rf"/(?:blob|resolve)/(?P<revision>{NAME})/{FILE}(?:[?#].*)?"
)
SHARD = re.compile(r"(?P<stem>.+)-\d{5}-of-(?P<count>(?!0{5})\d{5})\.gguf")


@dataclass(frozen=True)
class HubFile:
    repository: str
    name: str
    revision: str = "main"

    def __str__(self) -> str:
        return f"{self.repository}/{self.name}"

    def path(self, folder: Path) -> Path:
        return folder / self.repository / self.revision / self.name

    def shards(self) -> list["HubFile"]:
        """A large GGUF is published in numbered pieces, and llama.cpp is given the first."""
        match = SHARD.fullmatch(self.name)
        if not match:
            return [self]
        numbers = range(1, int(match["count"]) + 1)
        return [replace(self, name=f"{match['stem']}-{n:05}-of-{match['count']}.gguf") for n in numbers]


DEFAULT = HubFile("ggml-org/SmolLM3-3B-GGUF", "SmolLM3-Q4_K_M.gguf")
WEIGHTS_REPOSITORY = "HuggingFaceTB/SmolLM3-3B"
CONVERTED_NAME = "SmolLM3-3B-Q4_0.gguf"


def parse_source(source: str) -> HubFile | Path:
    # Windows' "Copy as path" adds the quotes.
    source = source.strip().strip('"')
    if not source:
        return DEFAULT
    if match := HUB_ADDRESS.fullmatch(unquote(source)):
        return HubFile(**match.groupdict())
    # Unlike Path.expanduser and Path.is_file, these do not raise on an unknown user or an overlong name.
    path = Path(os.path.expanduser(source))  # noqa: PTH111
    if path.is_absolute() or os.path.isfile(path):  # noqa: PTH113
        return path.absolute()
    if match := HUB_NAME.fullmatch(source):
        return HubFile(**match.groupdict())
    raise Failure(Cause.BAD_SOURCE)


def find_model(source: HubFile | Path, folder: Path) -> Path | None:
    """The file to load, or None if it has yet to be downloaded. Never uses the network."""
    if isinstance(source, Path):
        return source
    paths = [shard.path(folder) for shard in source.shards()]
    if all(path.is_file() for path in paths):
        return paths[0]
    converted = folder / CONVERTED_NAME
    return converted if source == DEFAULT and converted.is_file() else None


def require_gguf(path: Path) -> None:
    if not os.path.isfile(path):  # noqa: PTH113
        raise Failure(Cause.NO_SUCH_FILE, path)
    try:
        with path.open("rb") as file:
            magic = file.read(4)
    except OSError as error:
        raise Failure(Cause.FILE_ERROR, error) from error
    if magic != b"GGUF":
        raise Failure(Cause.NOT_GGUF, path.name)


def require_engine() -> None:
    if not find_spec("xllamacpp"):
        raise Failure(Cause.NO_ENGINE)


def check_source(source: str) -> None:
    """Raises ValueError, with a sentence for a form, for what can be seen to be wrong without the network."""
    try:
        require_engine()
        parsed = parse_source(source)
        if isinstance(parsed, Path):
            require_gguf(parsed)
    except Failure as failure:
        raise ValueError(failure.sentence()) from failure
