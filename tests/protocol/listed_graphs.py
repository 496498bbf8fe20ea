"""Does with `langgraph.json` what `langgraph dev` does, for the runs that it is given as JSON."""

import asyncio
import json
import sys
from pathlib import Path
from pkgutil import resolve_name

from langgraph.checkpoint.memory import InMemorySaver
from langgraph.checkpoint.serde.jsonplus import JsonPlusSerializer


async def run_all(graphs, runs):
    for name, input, options in runs:
        config = {"configurable": {"thread_id": f"00000000-0000-4000-8000-{list(graphs).index(name):012}"}}
        steps = graphs[name].astream(input, config, stream_mode="updates", **options)
        print(json.dumps({node: str(update) async for step in steps for node, update in step.items()}))


if __name__ == "__main__":
    saver = InMemorySaver(serde=JsonPlusSerializer(pickle_fallback=True))
    listed = json.loads(Path(sys.argv[1]).read_text())["graphs"]
    graphs = {name: resolve_name(address).copy({"checkpointer": saver}) for name, address in listed.items()}
    asyncio.run(run_all(graphs, json.loads(sys.argv[2])))
