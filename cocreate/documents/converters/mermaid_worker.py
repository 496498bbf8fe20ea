"""The child process that draws diagrams: a list of sources on its standard input, and their drawings on its output."""

import json
import re
import sys
from typing import Any

FONTS = "Arial, Helvetica, Liberation Sans, DejaVu Sans, sans-serif"
# The later look has shadows that only a browser draws. A diagram's own settings come after these, and win.
DEFAULTS = {
    "theme": "default",
    "look": "classic",
    "fontFamily": FONTS,
    "themeVariables": {"fontFamily": FONTS},
}
FRONT_MATTER = re.compile(r"\s*---\n.*?\n---\n|", re.DOTALL)


def drawing_of(source: str) -> dict[str, Any]:
    import mmdr

    opening = "".join(FRONT_MATTER.findall(source)[:1])
    if "config:" not in opening:
        source = f"{opening}%%{{init: {json.dumps(DEFAULTS)}}}%%\n{source[len(opening) :]}"
    try:
        root, _, content = mmdr.render(source).svg().partition(">")
    # A panic in Rust is no Exception.
    except BaseException as error:
        return {"problem": str(error)[:300]}
    box = re.search(r'viewBox="\S+ \S+ ([\d.]+) ([\d.]+)"', root)
    width, height = (max(round(float(each)), 1) for each in box.groups()) if box else (300, 150)
    # As an image, it needs a size of its own.
    root = re.sub(r' (?:width|height|style)="[^"]*"', "", root)
    return {"svg": f'{root} width="{width}" height="{height}">{content}', "width": width, "height": height}


if __name__ == "__main__":
    json.dump([drawing_of(source) for source in json.load(sys.stdin)], sys.stdout)
