"""`make bench`: prints the figures of docs/performance.md, and draws its chart."""

import argparse
import json
import tempfile
from pathlib import Path

from tests.bench import big_jobs, book, builtin, contenders, rows
from tests.bench.chart import chart
from tests.processes import ROOT

USUAL = rows.ROWS | big_jobs.ROWS | book.ROWS
ROWS = USUAL | builtin.ROWS
CHARTED = {
    "first": "Added time to the first token, median",
    "streams": "Added time to the last token of 50 streams at once, p95",
}

parser = argparse.ArgumentParser(prog="make bench")
parser.add_argument(
    "--peer", default=ROOT / ".venv/peer/bin/langgraph", type=Path, help="the langgraph command"
)
parser.add_argument("rows", nargs="*", help=f"some of: {', '.join(ROWS)}")
options = parser.parse_args()
if unknown := set(options.rows) - set(ROWS):
    parser.error(f"no such row: {', '.join(unknown)}")
names, figures = options.rows or list(USUAL), {}

with tempfile.TemporaryDirectory() as folder, contenders.Studio(Path(folder)) as studio:
    peer = None
    for name in names:
        if name in CHARTED and not peer:
            peer = studio.enter_context(
                contenders.peer(studio.model_url, Path(folder), options.peer.absolute())
            )
        figures[name] = ROWS[name](studio, peer)
        print(name, json.dumps(figures[name], indent=1), flush=True)

if CHARTED.keys() <= figures.keys():
    panels = {title: figures[name]["added, ms"] for name, title in CHARTED.items()}
    (ROOT / "docs" / "performance.svg").write_text(chart(panels))
