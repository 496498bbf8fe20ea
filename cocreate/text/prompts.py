from functools import cache
from pathlib import Path
from string import Template


@cache
def _template(module_file: str, name: str) -> Template:
    return Template((Path(module_file).parent / "prompts" / f"{name}.txt").read_text("utf-8").strip())


def prompt(module_file: str, name: str, /, **values: object) -> str:
    """The text file `name` in the `prompts` folder beside a module, with its `$values` filled in."""
    return _template(module_file, name).substitute(values)
