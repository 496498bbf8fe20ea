"""Ways to wait for and look at an engine from outside."""

import time

import httpx
import psutil

PROMPT = {"messages": [{"role": "system", "content": "Help the writer."}], "tools": []}


def until(condition):
    deadline = time.monotonic() + 45
    while not (result := condition()):
        assert time.monotonic() < deadline, "Waited in vain."
        time.sleep(0.01)
    return result


def settle(engine, source, warm_up=lambda: PROMPT):
    engine.start(source, warm_up)
    until(lambda: engine.status().state in ("ready", "failed"))
    return engine.status()


def post(endpoint, path, body):
    return httpx.post(
        endpoint.base_url.removesuffix("/v1") + path,
        json=body,
        headers={"Authorization": f"Bearer {endpoint.api_key}"},
        trust_env=False,
        timeout=45,
    )


def children():
    found = set()
    for process in psutil.Process().children():
        try:
            if "cocreate.llm.builtin.child_process" in process.cmdline():
                found.add(process)
        except psutil.NoSuchProcess:
            continue
    return found


def is_gone(process):
    try:
        return not process.is_running() or process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True
