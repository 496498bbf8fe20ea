import asyncio
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from cocreate.llm.builtin.priority import PriorityGate


async def let_others_run():
    for _ in range(10):
        await asyncio.sleep(0)


class Call:
    """Runs until told to finish, and notes what happens to it."""

    def __init__(self, name="call", log=None):
        self.name = name
        self.log = [] if log is None else log
        self.finish = asyncio.Event()

    async def __call__(self):
        self.log.append(f"{self.name} began")
        try:
            await self.finish.wait()
        except asyncio.CancelledError:
            await asyncio.sleep(0)
            self.log.append(f"{self.name} dropped")
            raise
        return self.name


async def submit(gate, call):
    task = asyncio.create_task(gate.background(call))
    await let_others_run()
    return task


def test_background_work_waits_for_the_last_reply():
    async def scenario():
        gate, call = PriorityGate(), Call()
        with gate.reply():
            with gate.reply():
                task = await submit(gate, call)
            await let_others_run()
            assert call.log == []
        call.finish.set()
        assert await task == "call"

    asyncio.run(scenario())


def test_an_interrupted_call_closes_cleanly_and_runs_again_before_the_next():
    async def scenario():
        gate, log = PriorityGate(), []
        first, second = Call("first", log), Call("second", log)
        tasks = [await submit(gate, first), await submit(gate, second)]
        with gate.reply():
            await asyncio.sleep(0)
            with gate.reply():
                await let_others_run()
            assert log == ["first began", "first dropped"]
        await let_others_run()
        assert log[2:] == ["first began"]
        first.finish.set()
        second.finish.set()
        assert await asyncio.gather(*tasks) == ["first", "second"]

    asyncio.run(scenario())


@pytest.mark.parametrize("during_reply", [False, True])
def test_a_cancelled_caller_is_not_run_again_and_makes_way(during_reply):
    async def scenario():
        gate, log = PriorityGate(), []
        cancelled = await submit(gate, Call("first", log))
        waiting = await submit(gate, Call("second", log))
        cancelled.cancel()
        if during_reply:
            with gate.reply():
                await let_others_run()
        await let_others_run()
        assert cancelled.cancelled()
        assert (log.count("first began"), log[-1]) == (1, "second began")
        waiting.cancel()

    asyncio.run(scenario())


def test_errors_reach_their_callers_and_leave_the_gate_open():
    async def fail():
        raise LookupError

    gate = PriorityGate()
    with pytest.raises(LookupError), gate.reply():
        raise LookupError
    with pytest.raises(LookupError):
        asyncio.run(gate.background(fail))

    assert asyncio.run(gate.background(lambda: asyncio.sleep(0, "open"))) == "open"


def test_a_reply_interrupts_a_call_on_another_threads_loop():
    gate, began, dropped = PriorityGate(), threading.Event(), threading.Event()

    async def call():
        if dropped.is_set():
            return "second run"
        began.set()
        try:
            return await asyncio.sleep(30, "first run")
        finally:
            dropped.set()

    with ThreadPoolExecutor() as pool:
        result = pool.submit(asyncio.run, gate.background(call))
        began.wait()
        with gate.reply():
            dropped.wait()
        assert result.result() == "second run"
