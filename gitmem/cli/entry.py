"""Where the `gitmem` command starts, and the one place where errors become exit codes.

Nothing that takes time is imported until the daemon has had its chance to run the command.
"""

import gc
import io
import os
import sys

from gitmem.cli import relay

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import NoReturn

# New objects between the collector's runs.
_FIRST_COLLECTION = 200_000
_LATER_COLLECTIONS = 25_000


def main() -> "NoReturn":
    # Pages are UTF-8 whatever the locale says, and so is what is typed about them.
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace", newline="\n")
    if sys.platform == "win32":
        from gitmem import system

        system.empty_null_input()
    # NumPy's pool of threads takes longer to start than a search takes to run.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # What the imports make is never garbage, yet the collector would go through it many times
    # while they run, and again at exit.
    gc.set_threshold(_FIRST_COLLECTION)
    gc.callbacks.append(_collect_as_usual)
    code = run(sys.argv[1:], may_relay=True)
    if "gitmem.cli.root" not in sys.modules:
        # The daemon ran it, so nothing is open, and Python's tidying would add a tenth to the time.
        os._exit(code)
    gc.freeze()
    sys.exit(code)


def _collect_as_usual(phase: str, details: object) -> None:
    gc.set_threshold(_LATER_COLLECTIONS)
    gc.callbacks.remove(_collect_as_usual)


def run(arguments: list[str], *, may_relay: bool = False) -> int:
    """Run a command line, and give its exit code."""
    if "hook" not in arguments or not _means_hook(arguments):
        return _run(arguments, may_relay, as_json="--json" in arguments)
    # Claude Code rejects the user's prompt on exit code 2, and gives the model whatever is printed.
    try:
        _run(arguments, may_relay, as_json=False)
        sys.stdout.flush()
    except (OSError, SystemExit):
        _drop_output()
    except Exception:
        sys.excepthook(*sys.exc_info())
    return 0


def _means_hook(arguments: list[str]) -> bool:
    """Also where the options before it are wrong, as after an unquoted or empty variable."""
    if command := relay.command_in(arguments):
        return command == "hook"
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


def _run(arguments: list[str], may_relay: bool, *, as_json: bool) -> int:
    run_id = os.urandom(8).hex()
    try:
        if may_relay and (outcome := relay.relay(arguments, run_id)):
            return _print_outcome(*outcome)
        return _run_here(arguments, run_id)
    except KeyboardInterrupt:
        return 130
    except Exception as error:
        if _is_closed_pipe(error):
            _drop_output()
            return 1
        return report(error, as_json=as_json)


def _is_closed_pipe(error: Exception) -> bool:
    """Windows reports one as an invalid argument, which click does not know."""
    import errno

    if sys.platform == "win32" and isinstance(error, OSError) and error.errno == errno.EINVAL:
        return error.filename is None and error.winerror is None
    return False


def _print_outcome(code: int, printed: list[tuple[int, str]]) -> int:
    try:
        for number, text in printed:
            if number == relay.STDERR:
                sys.stdout.flush()
                sys.stderr.write(text)
            else:
                sys.stdout.write(text)
        sys.stdout.flush()
        sys.stderr.flush()
    except BrokenPipeError:
        _drop_output()
        return 1
    return code


def _drop_output() -> None:
    """The reader has gone, and Python would fail again at flushing as it exits."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), 1)


def _run_here(arguments: list[str], run_id: str) -> int:
    from gitmem.cli import output
    from gitmem.cli.frame import Run
    from gitmem.cli.root import root

    output.named_base.set(None)
    return int(root.main(arguments, "gitmem", standalone_mode=False, obj=Run(id=run_id)) or 0)


def report(error: Exception, *, as_json: bool) -> int:
    """Print an error, and give its exit code."""
    import click

    from gitmem import origin
    from gitmem.cli import output
    from gitmem.errors import Code, GitmemError, from_os_error

    match error:
        case click.exceptions.NoArgsIsHelpError() if not as_json:
            print(error.format_message())
            return 2
        case click.exceptions.NoArgsIsHelpError():
            failure = GitmemError(Code.USAGE, "a command is missing", "`gitmem --help` lists them")
        case click.UsageError():
            usage = error.ctx.command_path if error.ctx else "gitmem"
            failure = GitmemError(Code.USAGE, error.format_message(), f"see `{usage} --help`")
        case click.ClickException():
            failure = GitmemError(Code.INVALID_ARGUMENT, error.format_message())
        case click.Abort():
            return 130
        case GitmemError():
            failure = error
        case OSError():
            failure = from_os_error(error)
        case relay.Unanswered():
            failure = GitmemError(
                Code.IO_ERROR,
                "the daemon stopped in the midst of this command, which may have taken effect",
                "run it again; `remember` stores nothing twice",
            )
        case _ if origin.variable("GITMEM_DEBUG"):
            raise error
        case _:
            failure = GitmemError(
                Code.INTERNAL,
                f"gitmem met a fault of its own ({type(error).__name__}); committed pages are safe",
                "run it again with GITMEM_DEBUG=1, and report what that prints",
            )
    output.fail(failure, as_json=as_json)
    return 2 if failure.code is Code.USAGE else 1
