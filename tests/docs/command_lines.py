"""The nearest check of a command that a test cannot run: its arguments parse, and what they name exists."""

import os
import re
import shlex
import subprocess
import tomllib
from importlib.util import find_spec
from itertools import pairwise

import yaml
from django.core.management import get_commands, load_command_class

from cocreate.config.environment import Config
from tests.processes import ROOT

DEPLOY = ROOT / "deploy"
PLACEHOLDERS = {"N": "1", "NAME": "changepassword"}


def commands_in(script):
    """Each as its words. A synopsis such as `[--seed 1]` counts with all that is optional."""
    lines = re.sub(r"(?<=\s)\[([^]]*)]", r"\1", script).replace("\\", "/").splitlines()
    return [words for line in lines if (words := shlex.split(line, comments=True))]


def settings_in(script):
    given = re.findall(r"(?m)^(?:export )?([A-Z_]+)=(\S+)", script)
    # It refuses a name that it does not know.
    return Config(**{name.lower(): value for name, value in given})


def check(script):
    folder = ROOT
    for words in commands_in(script):
        while re.match(r"[A-Z_]+=", words[0]):
            assert words.pop(0).partition("=")[0] in (ROOT / "tests/settings.py").read_text()
        match [words[0].rpartition("/")[2], *words[1:]]:
            case ["cd", path]:
                folder /= path
                assert folder.is_dir()
            case ["cp", path, _] | ["pytest", path]:
                assert (folder / path).is_file(), words
            case ["export", _]:
                settings_in(script)
            case ["cocreate", *rest] | ["python", "manage.py", *rest]:
                cocreate(*rest)
            case ["make", *rest]:
                make(*rest)
            case ["py" | "python3", "-m", module, _]:
                assert find_spec(module)
            case ["pip", "install", *rest]:
                pip_install(*rest)
            case ["langgraph", "dev"]:
                assert (folder / "langgraph.json").is_file()
            case ["docker", "compose", *rest]:
                compose(*rest)
            case ["docker", "build", "-f", path, "-t", image, "."]:
                assert ((folder / path).is_file(), image) == (True, deployed_image())
            case ["docker", "push", image]:
                assert image == deployed_image()
            case ["kubectl", *rest]:
                kubectl(*rest)
            case _:
                raise AssertionError(f"Nothing checks {shlex.join(words)}")


def cocreate(*words):
    words = [PLACEHOLDERS.get(word, word) for word in words]
    name, *arguments = words if words and not words[0].startswith("-") else ["serve", *words]
    return (
        load_command_class(get_commands()[name], name).create_parser("cocreate", name).parse_args(arguments)
    )


def make(*words):
    """Prints the recipes, and runs none."""
    command = ["make", "--dry-run", "--always-make", *words]
    done = subprocess.run(command, cwd=ROOT, env={"PATH": os.environ["PATH"]}, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert "Nothing to be done" not in done.stdout
    assert all(word.partition("=")[2] in done.stdout for word in words), "a variable has no effect"


def pip_install(*words):
    extras = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["optional-dependencies"]
    for before, word in pairwise(["", *words]):
        if before == "-c":
            assert (ROOT / word).is_file()
        elif found := re.fullmatch(r"(?:\.|cocreate)\[(.*)]", word):
            assert set(found[1].split(",")) <= set(extras)


def compose(verb, *words):
    services = yaml.safe_load((DEPLOY / "compose.yaml").read_text())["services"]
    assert verb in ("up", "exec", "stop", "cp", "config")
    if verb == "exec":
        check(shlex.join(words[1:]))
        words = words[:1]
    assert {word for word in words if not word.startswith("-")} <= set(services)


def kubectl(verb, *words):
    match [verb, *words]:
        case ["apply", "-k", folder]:
            assert (ROOT / folder / "kustomization.yaml").is_file()
        case ["wait", *_, name]:
            assert name in resources()
        case ["exec", "-it", name, "--", *command]:
            assert name in resources()
            check(shlex.join(command))
        case ["scale", kind, *names, _]:
            assert {f"{kind}/{name}" for name in names} <= resources()
        case other:
            assert other == ["kustomize"]


def kustomization():
    return yaml.safe_load((DEPLOY / "kubernetes/kustomization.yaml").read_text())


def deployed_image():
    return "{newName}:{newTag}".format(**kustomization()["images"][0])


def resources():
    files = ((DEPLOY / "kubernetes" / name).read_text() for name in kustomization()["resources"])
    return {
        f"{each['kind'].lower()}/{each['metadata']['name']}"
        for text in files
        for each in yaml.safe_load_all(text)
    }
