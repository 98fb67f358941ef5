"""A child process for code that a model's files steer, with limits on its time and memory."""

import json
import os
import subprocess
import sys
from contextlib import ExitStack, suppress
from typing import Any, Self

_WORKER = os.path.join(os.path.dirname(__file__), "worker.py")


class Stopped(Exception):
    """The child gave no answer. The argument says why."""


class Child:
    """Runs worker.py inside a `with` block. Each `send` must be followed by one `receive`."""

    def __init__(self, seconds: float, memory: int) -> None:
        self._seconds = seconds
        self._memory = memory
        self._cleanup = ExitStack()

    def __enter__(self) -> Self:
        if getattr(sys, "frozen", False) or not sys.executable:
            raise Stopped(
                "no child process can be started, because this program has no Python of its own"
            )
        # With -P, nothing is imported from the current folder, which may be the model's.
        command = [sys.executable, "-P", _WORKER, str(self._memory), str(self._seconds)]
        try:
            self._process = subprocess.Popen(
                command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL
            )
        except OSError as error:
            raise Stopped(f"no child process can be started: {error}") from None
        if sys.platform == "win32":
            _put_into_job(self._process.pid, self._memory, self._cleanup)
        return self

    def __exit__(self, *error: object) -> None:
        self._process.kill()
        self._cleanup.close()
        with suppress(OSError), self._process:  # this closes the pipes, and waits
            pass

    def send(self, request: bytes, more_seconds: float = 0) -> None:
        """Send a request, which is JSON. The child works on it while this process goes on."""
        assert self._process.stdin
        with suppress(OSError):  # the child has ended, which `receive` reports
            self._process.stdin.write(b"[%f, %s]\n" % (more_seconds, request))
            self._process.stdin.flush()

    def receive(self) -> Any:
        assert self._process.stdout
        line = self._process.stdout.readline()
        if line.startswith(b"Timeout"):
            raise Stopped(f"it takes more than {self._seconds:g} seconds")
        try:
            return json.loads(line)
        except ValueError:
            self._process.kill()
            raise Stopped(f"the child process ended with status {self._process.wait()}") from None


if sys.platform == "win32":

    def _put_into_job(pid: int, memory: int, cleanup: ExitStack) -> None:
        """Limit a process by a job object, which Windows closes when this process ends."""
        import ctypes
        from ctypes import wintypes

        class Limits(ctypes.Structure):  # JOBOBJECT_EXTENDED_LIMIT_INFORMATION
            _fields_ = (
                ("times", ctypes.c_int64 * 2),
                ("flags", wintypes.DWORD),
                ("working_set", ctypes.c_size_t * 2),
                ("processes", wintypes.DWORD),
                ("affinity", ctypes.c_size_t),
                ("priorities", wintypes.DWORD * 2),
                ("io_counters", ctypes.c_uint64 * 6),
                ("process_memory", ctypes.c_size_t),
                ("other_memory", ctypes.c_size_t * 3),
            )

        limit_memory, kill_on_close, extended_limits, quota_and_terminate = 0x100, 0x2000, 9, 0x101
        kernel = ctypes.WinDLL("kernel32")
        kernel.CreateJobObjectW.restype = kernel.OpenProcess.restype = wintypes.HANDLE
        job = wintypes.HANDLE(kernel.CreateJobObjectW(None, None))
        process = wintypes.HANDLE(kernel.OpenProcess(quota_and_terminate, False, pid))
        limits = Limits(flags=limit_memory | kill_on_close, process_memory=memory)
        size = ctypes.sizeof(limits)
        kernel.SetInformationJobObject(job, extended_limits, ctypes.byref(limits), size)
        kernel.AssignProcessToJobObject(job, process)
        kernel.CloseHandle(process)
        cleanup.callback(kernel.CloseHandle, job)
