"""The child process that turns drawings into pictures. Typst does it, because it finds a font for any script."""

import base64
import json
import sys

import typst

PICTURE = b"""#set page(width: auto, height: auto, margin: 0pt, fill: white)
#image(bytes(sys.inputs.svg), format: "svg", width: float(sys.inputs.width) * 1pt)"""


def picture_of(svg: str, width: int, fonts: typst.Fonts) -> str | None:
    """In base64, and `width` pixels wide."""
    inputs = {"svg": svg, "width": str(width)}
    try:
        png = typst.Compiler(root=".", font_paths=fonts).compile(
            PICTURE, format="png", ppi=72, sys_inputs=inputs
        )
    except typst.TypstError:
        return None
    return base64.b64encode(png).decode() if isinstance(png, bytes) else None


if __name__ == "__main__":
    order = json.load(sys.stdin)
    fonts = typst.Fonts(font_paths=order["fonts"])
    json.dump([picture_of(svg, width, fonts) for svg, width in order["drawings"]], sys.stdout)
