"""What differs between Windows and the other systems: files, their names, and processes.

It imports at the top only what Python starts with, so that any module may use it. The two other
things that differ are the daemon's channel (`daemon/channel.py`) and the form of a service.
"""

from __future__ import annotations

import _thread
import os
import stat
import sys
import time

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from pathlib import Path
    from subprocess import Popen
    from typing import Any, TypeVar

    AnyPath = str | bytes | Path
    T = TypeVar("T")

WINDOWS = sys.platform == "win32"
BINARY: int = getattr(os, "O_BINARY", 0)
"""Every `os.open` needs this flag, or Windows changes line ends and stops reading at Ctrl-Z."""
PLAIN_FILE: int = getattr(os, "O_NOFOLLOW", 0) | getattr(os, "O_NONBLOCK", 0) | BINARY
"""Flags with which `os.open` neither follows a link nor waits on a named pipe."""
READ_ONLY = 0o666 if WINDOWS else 0o444
"""The mode of a file that never changes. Windows refuses to delete one that is read-only."""
HAS_WINDOWS_NAMES = WINDOWS
FLUSHES_EVERYTHING = not WINDOWS
"""Whether one call flushes all files. On Windows that takes an administrator."""
PATIENCE_SECONDS = 2.0

# Access denied, sharing violation, lock violation, folder not yet empty, mapped file.
_IN_USE = (5, 32, 33, 145, 1224)
_NOT_IN_NAMES = frozenset('<>:"|?*\\')
_DEVICES = {"CON", "PRN", "AUX", "NUL", "CONIN$", "CONOUT$"}
_DEVICES |= {port + digit for port in ("COM", "LPT") for digit in "123456789¹²³"}
_LONGEST_FILE, _LONGEST_FOLDER = 259, 247
_seeking = _thread.allocate_lock()

if WINDOWS:
    # Or `git` would mean a git.exe in the current folder, where one may have arrived by sync.
    os.environ.setdefault("NODEFAULTCURRENTDIRECTORYINEXEPATH", "1")


# Files


def is_in_use(error: OSError) -> bool:
    """Whether Windows may have refused only because some program has the file open."""
    if code := getattr(error, "winerror", None):
        return code in _IN_USE
    return WINDOWS and isinstance(error, PermissionError)


def patiently(step: Callable[[], T], seconds: float | None = None) -> T:
    """Do a step on a file, again and again while a reader or a virus scanner is in its way."""
    deadline = time.monotonic() + (PATIENCE_SECONDS if seconds is None else seconds)
    pause = 0.001
    while True:
        try:
            return step()
        except OSError as error:
            if not is_in_use(error) or time.monotonic() >= deadline:
                raise
        time.sleep(pause)
        pause = min(2 * pause, 0.05)


def open_file(path: AnyPath, flags: int, mode: int = 0o666) -> int:
    """`os.open`. Windows refuses for an instant to open a file that is being replaced."""
    try:
        return os.open(path, flags | BINARY, mode)
    except PermissionError:
        if not WINDOWS:
            raise
        if os.path.isdir(path):
            raise IsADirectoryError(21, "Is a directory", path) from None
    return patiently(lambda: os.open(path, flags | BINARY, mode))


def open_to_keep(path: Path) -> int:
    """Open a file for reading, and let others delete it meanwhile."""
    if sys.platform == "win32":
        import _winapi
        import msvcrt

        share_all = 7
        handle = _winapi.CreateFile(
            str(path), _winapi.GENERIC_READ, share_all, 0, _winapi.OPEN_EXISTING, 0, 0
        )
        return msvcrt.open_osfhandle(handle, os.O_RDONLY | os.O_NOINHERIT)
    return os.open(path, os.O_RDONLY)


def read_at(descriptor: int, size: int, offset: int) -> bytes:
    """`os.pread`, which any number of threads may call."""
    if sys.platform == "win32":
        with _seeking:
            os.lseek(descriptor, offset, os.SEEK_SET)
            return os.read(descriptor, size)
    return os.pread(descriptor, size, offset)


def rename(source: AnyPath, target: AnyPath, seconds: float | None = None) -> None:
    """`os.replace`, which waits while either file is in use."""
    _despite_windows(lambda: os.replace(source, target), target, seconds)


def unlink(path: AnyPath, seconds: float | None = None) -> None:
    """`os.unlink`, which waits while the file is in use."""
    _despite_windows(lambda: os.unlink(path), path, seconds)


def remove_folder(folder: Path, *, ignore_errors: bool = False) -> None:
    """`shutil.rmtree`, also for git's objects, which are read-only."""
    import contextlib
    import shutil

    if WINDOWS and not folder.is_symlink():
        for inner, folders, names in os.walk(folder):
            # A junction is a link to a folder, and `os.walk` would follow it.
            folders[:] = [n for n in folders if not _is_junction(os.path.join(inner, n))]
            for name in names:
                with contextlib.suppress(OSError):
                    _make_writable(os.path.join(inner, name))
        with contextlib.suppress(OSError):
            patiently(lambda: shutil.rmtree(folder))
            return
    shutil.rmtree(folder, ignore_errors=ignore_errors)


class Closer:
    """On Windows, closes an owner's files soon after they were opened. Elsewhere it does nothing.

    A daemon that kept them open would stop every other process from repacking, from destroying
    what was erased, and from removing a source.
    """

    def __init__(self) -> None:
        self._is_due = False

    def soon(self, close: Callable[[], None]) -> None:
        """Call it at each use of the files, with the lock held that `close` takes."""
        if WINDOWS and not self._is_due:
            import threading

            self._is_due = True
            timer = threading.Timer(PATIENCE_SECONDS / 4, self._run, [close])
            timer.daemon = True
            timer.start()

    def _run(self, close: Callable[[], None]) -> None:
        self._is_due = False
        close()


def flush(path: AnyPath) -> None:
    """Flush a file or a folder. Windows has no flush for folders: NTFS logs their changes."""
    if WINDOWS and os.path.isdir(path):
        return
    was_read_only = WINDOWS and _make_writable(path)
    descriptor = open_file(path, os.O_RDWR if WINDOWS else os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)
        if was_read_only:
            os.chmod(path, stat.S_IREAD)


def flush_everything() -> None:
    """Only where `FLUSHES_EVERYTHING` says so."""
    if sys.platform != "win32":
        os.sync()


def changed_ns(status: os.stat_result) -> int:
    """When a file's content, name or rights last changed; 0 on Windows, which does not say."""
    return 0 if WINDOWS else status.st_ctime_ns


def _despite_windows(step: Callable[[], None], victim: AnyPath, seconds: float | None) -> None:
    try:
        step()
    except PermissionError:
        if not WINDOWS or os.path.isdir(victim):
            raise
        was_read_only = _make_writable(victim)
        try:
            patiently(step, seconds)
        except PermissionError:
            if was_read_only:
                os.chmod(victim, stat.S_IREAD)
            raise


def _make_writable(path: AnyPath) -> bool:
    """Returns whether the file was there and read-only."""
    try:
        mode = os.lstat(path).st_mode
    except OSError:
        return False
    if mode & stat.S_IWRITE or not stat.S_ISREG(mode):
        return False
    os.chmod(path, stat.S_IWRITE)
    return True


def _is_junction(path: str) -> bool:
    return bool(getattr(os.lstat(path), "st_reparse_tag", 0) == 0xA0000003)


# Names


def why_no_file(root: str, path: str) -> str | None:
    """Why this system can have no file at a path below `root`, if that is so."""
    if not HAS_WINDOWS_NAMES:
        return None
    for name in path.split("/"):
        if barred := sorted(_NOT_IN_NAMES.intersection(name)):
            return f"Windows allows no {barred[0]} in a name"
        if any(char < " " or "\ud800" <= char <= "\udfff" for char in name):
            return "Windows allows no control character or stray byte in a name"
        if name.endswith((".", " ")):
            return "Windows allows no dot or space at the end of a name"
        if (stem := name.partition(".")[0].rstrip(" ").upper()) in _DEVICES:
            return f"Windows keeps the name {stem} for a device"
    whole = f"{root}/{path}"
    is_long = _length(whole) > _LONGEST_FILE or _length(whole.rpartition("/")[0]) > _LONGEST_FOLDER
    if is_long and not _has_long_paths():
        return "its path is too long while Windows' setting LongPathsEnabled is off"
    return None


def _length(path: str) -> int:
    return len(path.encode("utf-16-le", "surrogatepass")) // 2


def _has_long_paths() -> bool:
    if sys.platform == "win32":
        import ctypes

        # It answers for this process, which keeps the setting that it started with.
        ask = getattr(ctypes.WinDLL("ntdll"), "RtlAreLongPathsEnabled", None)
        return bool(ask and ask() & 0xFF)
    return False


# Processes


def which(program: str) -> str | None:
    """`shutil.which`, which on Windows before Python 3.12 would look in the current folder."""
    import shutil

    if not WINDOWS or os.path.dirname(program):
        return shutil.which(program)
    endings = os.environ.get("PATHEXT", ".COM;.EXE;.BAT;.CMD").lower().split(";")
    names = [program + ending for ending in endings]
    if os.path.splitext(program)[1].lower() in endings:
        names = [program]
    folders = filter(os.path.isabs, os.get_exec_path())
    places = (os.path.join(folder, name) for folder in folders for name in names)
    return next(filter(os.path.isfile, places), None)


def shell() -> str:
    """The `sh` for git's hooks and settings. Git for Windows has one, which is not on PATH."""
    found = which("sh")
    if WINDOWS and not found and (git := which("git")):
        found = which(os.path.join(os.path.dirname(os.path.dirname(git)), "bin", "sh.exe"))
    return found or "/bin/sh"


def split_command(line: str) -> list[str]:
    """A command's words, as `shlex.split` gives them. On Windows a backslash escapes nothing."""
    import shlex

    if not WINDOWS:
        return shlex.split(line)
    lexer = shlex.shlex(line, posix=True)
    lexer.whitespace_split = True
    lexer.commenters = lexer.escape = ""
    words = list(lexer)
    # Windows itself would find `claude.exe`, but not the `claude.cmd` that npm installs.
    return [which(word) or word for word in words[:1]] + words[1:]


def apart() -> dict[str, Any]:
    """Options for `Popen`: the child has no terminal or window, and Ctrl-C does not reach it."""
    if sys.platform == "win32":
        import subprocess

        return {"creationflags": subprocess.CREATE_NO_WINDOW | subprocess.CREATE_NEW_PROCESS_GROUP}
    return {"start_new_session": True}


def end_with_children(process: Popen[bytes], *, by_force: bool) -> None:
    """End a process that was started `apart`, and all that it started. Windows has only force."""
    import contextlib
    import signal
    import subprocess

    if sys.platform != "win32":
        with contextlib.suppress(ProcessLookupError, PermissionError):
            os.killpg(process.pid, signal.SIGKILL if by_force else signal.SIGTERM)
    elif process.poll() is None:
        with contextlib.suppress(OSError):
            command = ["taskkill", "/F", "/T", "/PID", str(process.pid)]
            subprocess.run(command, capture_output=True, check=False, **apart())
        process.kill()


def empty_null_input() -> None:
    """Windows calls its null device a terminal, so a command would ask there, or open an editor."""
    import io

    raw = getattr(getattr(sys.stdin, "buffer", None), "raw", None)
    if WINDOWS and isinstance(raw, io.FileIO) and raw.isatty():
        sys.stdin = io.TextIOWrapper(io.BytesIO())


def lower_priority() -> None:
    """Have this process give way to others."""
    if sys.platform == "win32":
        import ctypes

        this_process, below_normal = ctypes.c_void_p(-1), 0x4000
        ctypes.WinDLL("kernel32").SetPriorityClass(this_process, below_normal)
    else:
        os.nice(10)


def stop_signals() -> list[int]:
    """The signals that ask a process to stop."""
    import signal

    if sys.platform == "win32":
        return [signal.SIGINT, signal.SIGTERM, signal.SIGBREAK]
    # `nohup` has SIGHUP ignored, and means it.
    if signal.getsignal(signal.SIGHUP) == signal.SIG_IGN:
        return [signal.SIGINT, signal.SIGTERM]
    return [signal.SIGINT, signal.SIGTERM, signal.SIGHUP]
