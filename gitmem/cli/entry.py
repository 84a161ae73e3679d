"""Where the `gitmem` command starts, and the one place where errors become exit codes."""

from __future__ import annotations

import gc
import io
import os
import sys
from typing import NoReturn

from gitmem.errors import Code, GitmemError, from_os_error


def main() -> NoReturn:
    # Pages are UTF-8 whatever the locale says, and so is what is typed about them.
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    # NumPy's pool of threads takes longer to start than a search takes to run.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # What the imports make is never garbage, yet the collector would go through it many times
    # while they run, and again at exit.
    gc.set_threshold(25_000)
    code = run(sys.argv[1:])
    gc.freeze()
    sys.exit(code)


def run(arguments: list[str]) -> int:
    """Run a command line, and give its exit code."""
    if "hook" not in arguments or not _means_hook(arguments):
        return _run(arguments, as_json="--json" in arguments)
    # Claude Code rejects the user's prompt on exit code 2, and gives the model whatever is printed.
    try:
        _run(arguments, as_json=False)
        sys.stdout.flush()
    except (OSError, SystemExit):
        # The reader has gone, and Python would fail again at flushing as it exits.
        os.dup2(os.open(os.devnull, os.O_WRONLY), 1)
    except Exception:
        sys.excepthook(*sys.exc_info())
    return 0


def _means_hook(arguments: list[str]) -> bool:
    """Also where the options before it are wrong, as after an unquoted or empty variable."""
    from gitmem.cli.root import root
    from gitmem.clients.hook_json import KINDS

    options = (option for option in root.params if not getattr(option, "is_flag", True))
    valued = {name for option in options for name in option.opts}
    pairs = zip(["", *arguments], arguments, strict=False)
    first = next((w for before, w in pairs if before not in valued and not w.startswith("-")), "")
    if first in ("hook", ""):
        return True
    commands = root.list_commands(root.context_class(root))
    return first not in commands and not set(KINDS).isdisjoint(arguments)


def _run(arguments: list[str], *, as_json: bool) -> int:
    import click

    from gitmem.cli import output
    from gitmem.cli.root import root

    output.named_base.set(None)
    try:
        return int(root.main(arguments, "gitmem", standalone_mode=False) or 0)
    except click.exceptions.NoArgsIsHelpError as error:
        if not as_json:
            print(error.format_message())
            return 2
        failure = GitmemError(Code.USAGE, "a command is missing", "`gitmem --help` lists them")
    except click.UsageError as error:
        usage = error.ctx.command_path if error.ctx else "gitmem"
        failure = GitmemError(Code.USAGE, error.format_message(), f"see `{usage} --help`")
    except click.ClickException as error:
        failure = GitmemError(Code.INVALID_ARGUMENT, error.format_message())
    except (click.Abort, KeyboardInterrupt):
        return 130
    except GitmemError as error:
        failure = error
    except OSError as error:
        failure = from_os_error(error)
    except Exception as error:
        if os.environ.get("GITMEM_DEBUG"):
            raise
        failure = GitmemError(
            Code.INTERNAL,
            f"gitmem met a fault of its own ({type(error).__name__}); committed pages are safe",
            "run it again with GITMEM_DEBUG=1, and report what that prints",
        )
    output.fail(failure, as_json=as_json)
    return 2 if failure.code is Code.USAGE else 1
