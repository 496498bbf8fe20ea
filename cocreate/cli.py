"""The `cocreate` command."""

import gc
import os
import sys
from importlib import import_module

from cocreate.config.environment import load_env_file
from cocreate.errors import StartupError


def collect_garbage_seldom() -> None:
    """At Python's own pace, collections walk the libraries' many objects again and again."""
    gc.set_threshold(50_000, 20, 20)


def main() -> None:
    collect_garbage_seldom()
    arguments = sys.argv[1:]
    if not arguments or (arguments[0].startswith("-") and arguments[0] not in ("-h", "--help", "--version")):
        arguments.insert(0, "serve")
    if arguments[0] == "serve":
        # A request gives the interpreter up hundreds of times. Beside a busy thread, it waits this long each time.
        sys.setswitchinterval(0.0005)
        # Until the first page is out. What a start allocates is mostly there to stay.
        gc.disable()
    os.environ["DJANGO_SETTINGS_MODULE"] = "cocreate.settings"
    try:
        load_env_file()
        if arguments[0] == "mcp":
            # Without Django's apps, since the program that started it is waiting.
            command = import_module("agents.mcp.management.commands.mcp").Command()
            command.handle(**vars(command.create_parser("cocreate", "mcp").parse_args(arguments[1:])))
            return
        from django.core.management import execute_from_command_line

        execute_from_command_line(["cocreate", *arguments])
    except StartupError as error:
        sys.exit(f"cocreate: {error}")
    except KeyboardInterrupt:
        sys.exit(130)
