"""How a signal ends a command: the first lets saves finish, and a second gives them up."""

from __future__ import annotations

import atexit
import os
import signal
import sys
import threading
from types import FrameType

from viewer.base.errors import Terminated

_ENDING = [getattr(signal, name) for name in ("SIGTERM", "SIGHUP") if hasattr(signal, name)]
_RETRY_S = 0.01


def catch() -> None:
    if threading.current_thread() is threading.main_thread():
        for number in _ENDING:
            if signal.getsignal(number) != signal.SIG_IGN:  # As under nohup.
                signal.signal(number, _terminate)
        sys.unraisablehook = _signal_again


def ignore() -> None:
    """Once the command has unwound, another signal could only add a traceback."""
    for number in (signal.SIGINT, *_ENDING):
        signal.signal(number, signal.SIG_IGN)


def leave_threads_behind(status: int) -> None:
    """Python would wait for a thread that is still encoding. The exit handlers remove its unfinished file."""
    if any(not thread.daemon for thread in threading.enumerate() if thread is not threading.main_thread()):
        atexit._run_exitfuncs()
        os._exit(status)


def _signal_again(report: sys.UnraisableHookArgs) -> None:
    """Python drops what is raised in a callback from C, such as GLFW's, and a signal may strike there."""
    if isinstance(stop := report.exc_value, KeyboardInterrupt):
        number = stop.number if isinstance(stop, Terminated) else signal.SIGINT
        threading.Timer(_RETRY_S, _send_to_main_thread, (number,)).start()
    else:
        sys.__unraisablehook__(report)


def _send_to_main_thread(number: int) -> None:
    if sys.platform == "win32":  # There, os.kill ends the process outright.
        signal.raise_signal(number)
    else:
        signal.pthread_kill(threading.main_thread().ident or 0, number)


def _terminate(number: int, frame: FrameType | None) -> None:
    raise Terminated(number)
