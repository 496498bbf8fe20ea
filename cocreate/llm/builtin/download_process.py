"""The task that puts a model from the hub into the folder. Runs in a child process."""

import json
import shutil
from functools import partial
from pathlib import Path

import gguf
from filelock import FileLock

from cocreate.llm.builtin.child_process import LOG_NAME, Parent
from cocreate.llm.builtin.convert import convert, partial_path
from cocreate.llm.builtin.failure import Cause, Failure
from cocreate.llm.builtin.model_files import (
    CONVERTED_NAME,
    DEFAULT,
    WEIGHTS_REPOSITORY,
    HubFile,
    find_model,
    require_gguf,
)
from cocreate.llm.builtin.resumable_download import download

# Four-bit rows and eight-bit embeddings, against the weights' sixteen bits.
CONVERTED_SHARE = 0.31


def run(parent: Parent) -> None:
    source, folder = HubFile(**parent.order["source"]), Path(parent.order["folder"])
    try:
        # Two processes that share the folder would otherwise append to the same partial file.
        with FileLock(folder / "download.lock"):
            if find_model(source, folder):
                return
            try:
                fetch_gguf(parent, source, folder)
            except Failure as failure:
                if source != DEFAULT or failure.cause not in (Cause.HUB_REFUSED, Cause.NOT_ON_HUB):
                    raise
                fetch_weights_and_convert(parent, folder)
            if source == DEFAULT:
                shutil.rmtree(folder / WEIGHTS_REPOSITORY, ignore_errors=True)
    except OSError as error:
        raise Failure.of_disk(error, folder) from error


def fetch_gguf(parent: Parent, source: HubFile, folder: Path) -> None:
    download(source.shards(), folder, partial(parent.report, "downloading"))
    try:
        require_gguf(source.path(folder))
    except Failure:
        # Kept, it would count as downloaded and fail every later attempt.
        source.path(folder).unlink()
        raise


def fetch_weights_and_convert(parent: Parent, folder: Path) -> None:
    index_file = HubFile(WEIGHTS_REPOSITORY, "model.safetensors.index.json")
    # Unreported, so that the first size the user sees is the real one.
    download([index_file], folder, lambda done, total: None)
    index = json.loads(index_file.path(folder).read_bytes())
    shards = sorted({Path(name).name for name in index["weight_map"].values()})
    files = [HubFile(WEIGHTS_REPOSITORY, name) for name in ("config.json", "tokenizer.json", *shards)]
    converted = folder / CONVERTED_NAME
    partial_path(converted).unlink(missing_ok=True)
    spare = int(index["metadata"]["total_size"] * CONVERTED_SHARE)
    download(files, folder, partial(parent.report, "downloading"), spare)
    parent.report("converting", 0, 0)
    try:
        convert(index_file.path(folder).parent, converted, partial(parent.report, "converting"))
    except (ValueError, KeyError, gguf.QuantError) as error:
        raise Failure(Cause.CANNOT_CONVERT, folder / LOG_NAME) from error
