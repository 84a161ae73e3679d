"""Where the `gitmem` command starts, and the one place where errors become exit codes."""

from __future__ import annotations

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
    sys.exit(run(sys.argv[1:]))


def run(arguments: list[str]) -> int:
    """Run a command line, and give its exit code."""
    import click

    from gitmem.cli import output
    from gitmem.cli.root import root

    try:
        return int(root.main(arguments, "gitmem", standalone_mode=False) or 0)
    except click.exceptions.NoArgsIsHelpError as error:
        if "--json" not in arguments:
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
    output.fail(failure, as_json="--json" in arguments)
    return 2 if failure.code is Code.USAGE else 1
