import os
import shutil
import signal
import subprocess
import sys
import threading
from contextlib import contextmanager
from pathlib import Path

import gguf
import httpx
import psutil
import pytest

from cocreate.llm.builtin.engine import CONTEXT_WINDOW, Status, check_source, request_options
from tests.builtin.watching import PROMPT, children, is_gone, post, settle, until

ROOT = Path(__file__).parents[2]
SERVER = """
import sys, time
from pathlib import Path
from cocreate.llm.builtin.engine import Engine

try:
    engine = Engine(Path(sys.argv[1]))
    engine.start(sys.argv[2], lambda: {"messages": []})
    while engine.status().state != "ready" and not engine.status().done:
        time.sleep(0.01)
    print("under way", flush=True)
    time.sleep(60)
except KeyboardInterrupt:
    pass
"""
# Stands in for llama.cpp's loader, which holds the interpreter lock from start to end.
SLOW_LOADER = """
import re
from cocreate.llm.builtin.child_process import Parent

parent = Parent()
with parent.watched_from_outside():
    parent.send(loading=True)
    re.match("(a+)+b", "a" * 99)
"""


@contextmanager
def python(script, *arguments):
    pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
    command = [sys.executable, "-c", script, *arguments]
    with subprocess.Popen(command, cwd=ROOT, start_new_session=True, **pipes) as process:
        try:
            yield process
        finally:
            process.kill()


def chat(engine, text, *, background=False):
    messages = [*PROMPT["messages"], {"role": "user", "content": text}]
    body = {"messages": messages, "max_tokens": 1, **request_options(background=background)}
    # Random weights can stop in the middle of a character.
    return post(engine.endpoint(), "/v1/chat/completions", body | {"grammar": 'root ::= "a"'})


def test_the_model_answers_on_loopback_only_and_only_to_its_key(engine, tiny_gguf):
    assert engine.status() == Status("absent")
    assert settle(engine, str(tiny_gguf)) == Status("ready")
    endpoint, (child,) = engine.endpoint(), children()

    assert chat(engine, "Hi").status_code == 200
    assert (
        httpx.post(f"{endpoint.base_url}/chat/completions", json=PROMPT, trust_env=False).status_code == 401
    )
    assert {connection.laddr.ip for connection in child.net_connections("tcp")} == {"127.0.0.1"}
    log = (engine.folder / "model.log").read_text()
    assert "model loaded" in log
    assert endpoint.api_key not in f"{child.cmdline()} {child.environ()} {log}"

    engine.stop()
    assert is_gone(child)
    assert (engine.status(), engine.endpoint()) == (Status("absent"), None)


def test_the_prefix_is_warmed_past_any_proxy_and_outlasts_background_work(
    engine, hub, tiny_gguf, monkeypatch
):
    monkeypatch.setenv("http_proxy", hub.url)
    monkeypatch.setenv("no_proxy", "")
    monkeypatch.delenv("NO_PROXY", raising=False)
    settle(engine, str(tiny_gguf))

    assert chat(engine, "Reflect.", background=True).json()["timings"]["cache_n"] == 0
    assert chat(engine, "Write.").json()["timings"]["cache_n"] > len(PROMPT["messages"][0]["content"])


def test_a_request_has_the_whole_context_window(engine, tiny_gguf):
    settle(engine, str(tiny_gguf))

    assert chat(engine, "x" * CONTEXT_WINDOW).json()["error"]["n_ctx"] == CONTEXT_WINDOW


def test_a_failed_warm_up_delays_the_model_but_does_not_fail_it(engine, tiny_gguf):
    release = threading.Event()

    def warm_up():
        release.wait()
        raise RuntimeError

    engine.start(str(tiny_gguf), warm_up)
    until(lambda: engine.status().state == "warming")
    assert engine.endpoint() is None
    release.set()

    assert settle(engine, str(tiny_gguf)) == Status("ready")


def test_the_same_source_is_left_running_and_another_replaces_it(engine, tiny_gguf, tmp_path):
    settle(engine, str(tiny_gguf))
    first, (child,) = engine.endpoint(), children()

    settle(engine, str(tiny_gguf))
    assert engine.endpoint() == first

    assert settle(engine, str(shutil.copy(tiny_gguf, tmp_path))) == Status("ready")
    assert engine.endpoint().api_key != first.api_key
    assert is_gone(child)


def test_a_crash_is_reported_and_the_next_start_recovers(engine, tiny_gguf):
    settle(engine, str(tiny_gguf))
    (child,) = children()

    child.kill()
    until(lambda: engine.status().state == "failed")
    assert "stopped unexpectedly" in engine.status().error
    assert engine.endpoint() is None

    assert settle(engine, str(tiny_gguf)) == Status("ready")


def test_a_gguf_that_llama_cpp_cannot_load_is_named(engine, tiny_gguf, tmp_path):
    (tmp_path / "cut.gguf").write_bytes(tiny_gguf.read_bytes()[:-5000])

    assert "could not be loaded" in settle(engine, str(tmp_path / "cut.gguf")).error


def test_without_its_engine_it_says_so_and_downloads_nothing(engine, hub, monkeypatch):
    monkeypatch.setitem(sys.modules, "xllamacpp", None)
    with pytest.raises(ValueError, match="cannot run here"):
        check_source("")
    assert "cannot run here" in settle(engine, "").error
    assert not list(engine.folder.glob("*"))


def test_a_system_library_that_the_engine_lacks_is_named(engine, tiny_gguf, tmp_path, monkeypatch):
    (tmp_path / "xllamacpp.py").write_text(
        "raise ImportError('libgomp.so.1: cannot open shared object file')"
    )
    monkeypatch.syspath_prepend(tmp_path)
    assert "libgomp.so.1" in settle(engine, str(tiny_gguf)).error


def test_a_missing_file_is_named(engine, tmp_path):
    assert (
        settle(engine, str(tmp_path / "gone.gguf")).error == f"There is no file at {tmp_path / 'gone.gguf'}."
    )


def test_a_model_of_another_family_keeps_its_own_template(engine, tiny_gguf, tmp_path):
    reader, writer = gguf.GGUFReader(tiny_gguf), gguf.GGUFWriter(tmp_path / "llama.gguf", "llama")
    for name, field in reader.fields.items():
        if name.startswith(("smollm3.", "tokenizer.")):
            writer.add_key_value(name.replace("smollm3", "llama"), field.contents(), *field.types)
    writer.add_chat_template("{% for message in messages %}[{{ message.content }}]{% endfor %}")
    for tensor in reader.tensors:
        writer.add_tensor(tensor.name, tensor.data, raw_dtype=tensor.tensor_type)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()
    settle(engine, str(tmp_path / "llama.gguf"))

    body = {"messages": [{"role": "user", "content": "Hi"}]}
    assert post(engine.endpoint(), "/apply-template", body).json()["prompt"] == "[Hi]"


@pytest.mark.parametrize("busy_with", ["downloading", "serving"])
def test_children_die_with_a_killed_server(hub, tiny_gguf, tmp_path, busy_with):
    hub.files["a/b/c.gguf"], hub.stall_at = bytes(2_000_000), 1_000_000
    source = "a/b/c.gguf" if busy_with == "downloading" else str(tiny_gguf)
    with python(SERVER, tmp_path, source) as server:
        assert server.stdout.readline()
        started = psutil.Process(server.pid).children(recursive=True)
        assert started

        server.kill()

        until(lambda: all(map(is_gone, started)))


def test_a_child_dies_with_its_parent_even_while_native_code_holds_the_interpreter():
    with python(SLOW_LOADER) as child:
        child.stdin.write(b"{}\n")
        child.stdin.flush()
        assert child.stdout.readline()
        until(lambda: sum(psutil.Process(child.pid).cpu_times()[:2]) > 0.5)

        child.stdin.close()

        until(lambda: child.poll() is not None)


@pytest.mark.skipif(sys.platform == "win32", reason="Sends a POSIX signal.")
@pytest.mark.slow
def test_ctrl_c_prints_nothing_and_leaves_nothing_running(hub, tiny_gguf, tmp_path):
    with python(SERVER, tmp_path, str(tiny_gguf)) as server:
        assert server.stdout.readline()
        (child,) = psutil.Process(server.pid).children()

        os.killpg(server.pid, signal.SIGINT)

        assert server.communicate() == (b"", b"")
        until(lambda: is_gone(child))
    assert "Traceback" not in (tmp_path / "model.log").read_text()


def test_importing_the_engine_loads_no_heavy_library():
    with python("import sys, cocreate.llm.builtin.engine; print(*sys.modules)") as process:
        modules = set(process.communicate()[0].decode().split())

    assert "cocreate.llm.builtin.engine" in modules
    assert not modules & {"gguf", "httpx", "huggingface_hub", "numpy", "xllamacpp"}
