"""The task that serves a GGUF with llama.cpp's OpenAI-compatible server. Runs in a child process."""

import struct
import threading
from pathlib import Path

import xllamacpp

from cocreate.llm.builtin.child_process import LOG_NAME, Parent
from cocreate.llm.builtin.failure import Cause, Failure
from cocreate.llm.builtin.slots import CONTEXT_WINDOW, SLOTS

TEMPLATE = Path(__file__).with_name("smollm3.jinja")
# llama.cpp notices a dropped request, and reports progress, only between batches.
CPU_BATCH = 32
# Holds a conversation's cache while its slot serves another prompt: about 14,000 tokens of SmolLM3.
SPARE_CACHE_MIB = 1024


def run(parent: Parent) -> None:
    model = Path(parent.order["model"])
    try:
        with parent.watched_from_outside():
            server = xllamacpp.Server(parameters(model, parent.order["api_key"]))
    except RuntimeError as error:
        raise Failure(Cause.CANNOT_LOAD, Path(parent.order["folder"]) / LOG_NAME) from error
    parent.send(address=server.listening_address)
    threading.Event().wait()


def parameters(model: Path, api_key: str) -> xllamacpp.CommonParams:
    params = xllamacpp.CommonParams()
    params.model.path = str(model)
    params.hostnames = ["127.0.0.1"]
    params.port = 0
    params.api_keys = [api_key]
    # Some routes need no key, and would otherwise give the file's path to any web page that asks.
    params.model_alias = {"builtin"}
    params.ui = False
    params.n_parallel = SLOTS
    params.n_ctx = CONTEXT_WINDOW * SLOTS
    params.cache_ram_mib = SPARE_CACHE_MIB
    if not has_gpu():
        params.n_batch = params.n_ubatch = CPU_BATCH
        # On a CPU, with batches this small, it slows down far more than plain attention as the prompt grows.
        params.flash_attn_type = xllamacpp.llama_flash_attn_type.LLAMA_FLASH_ATTN_TYPE_DISABLED
    if is_smollm3(model):
        params.chat_template = TEMPLATE.read_text(encoding="utf-8")
        params.sampling.temp = 0.6  # The publisher's advice.
        # At a call's start, stray tags such as </tool_call> are up to 0.15 as likely as the right one.
        params.sampling.min_p = 0.15
    return params


def has_gpu() -> bool:
    return any("GPU" in device["type"].name for device in xllamacpp.get_device_info())


def is_smollm3(model: Path) -> bool:
    """Looks for the header's entry as bytes, since GGUFReader takes seconds to parse the vocabulary."""
    key, value, string_type = b"general.architecture", b"smollm3", 8
    with model.open("rb") as file:
        return key + struct.pack("<IQ", string_type, len(value)) + value in file.read(1 << 16)
