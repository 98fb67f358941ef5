"""Render chats as `apply_chat_template` does, in a child process with limited time and memory."""

import json
import os
import subprocess
import sys
from collections.abc import Generator, Iterable, Mapping, Sequence
from contextlib import ExitStack, suppress
from typing import Any, Literal, NamedTuple, Self

import msgspec

from vocabdump import limits
from vocabdump.corpus.chats import Conversation
from vocabdump.errors import VocabdumpError
from vocabdump.sources.names import CHAT_TEMPLATE, CHAT_TEMPLATE_JSON
from vocabdump.text.display import printable
from vocabdump.vocab import Vocab
from vocabdump.vocab.facts import ModelFacts

Failure = Literal["does not compile", "crashes", "refuses", "stopped", "leaves out the answer"]
_REASONING_KEYS = ("reasoning_content", "thinking", "reasoning")
_LONGEST_REASON = 200  # characters

_WORKER = os.path.join(os.path.dirname(__file__), "worker.py")


class Rendered(NamedTuple):
    text: str  # after a failure, its message
    failure: Failure | None = None

    @property
    def problem(self) -> str:
        """What went wrong, as the rest of a sentence about the template."""
        what = {"refuses": "refuses the chat", "stopped": "cannot be rendered"}
        message = printable(self.text[:_LONGEST_REASON].strip())
        problem = what.get(self.failure or "", self.failure)
        return f"{problem} ({message})" if message else f"{problem}"


def need_template(vocab: Vocab) -> None:
    """Refuse a model unless it is sure which template transformers would apply."""
    for left in vocab.facts.left_out:
        if left.file.endswith((".jinja", CHAT_TEMPLATE_JSON)):
            raise VocabdumpError(left.reason, subject=left.file)
    names = [template.name for template in vocab.facts.templates]
    if not names:
        raise VocabdumpError(
            "it has no chat template", "give the whole folder of a chat model", subject=vocab.name
        )
    if "default" not in names:
        raise VocabdumpError(
            f"none of its chat templates ({printable(', '.join(names))}) is the default",
            f"save the one that you want as {CHAT_TEMPLATE}",
            subject=vocab.name,
        )


def template_place(facts: ModelFacts, request: Conversation) -> int:
    """Choose among a model's templates. One named `tool_use` is for chats with tools."""
    names = [template.name for template in facts.templates]
    wanted = request.template or ("default" if request.tools is None else "tool_use")
    return names.index(wanted) if wanted in names else 0


def render_batches(
    facts: ModelFacts, batches: Iterable[Sequence[Conversation]], is_data: bool = True
) -> Generator[list[Rendered], None, None]:
    """Render a stream of chats in one child process, and give one list for each batch.

    The child renders a batch while the caller makes the next and uses the one before. If the child
    is stopped, each chat of that batch has this failure, and the stream ends. A user's data
    gets more time in proportion to its size.
    """
    waiting: Sequence[Conversation] | None = None
    rest = iter(batches)
    batch = next(rest, None)
    if batch is None:
        return
    try:
        with Child(limits.TEMPLATE_SECONDS, limits.TEMPLATE_MEMORY) as child:
            _send(child, facts, batch, is_data)
            while batch is not None:
                waiting = batch
                batch = next(rest, None)
                results = child.receive()
                if batch is not None:
                    _send(child, facts, batch, is_data)
                yield [Rendered(*result) for result in results]
    except Stopped as reason:
        yield [Rendered(str(reason), "stopped")] * len(waiting or batch or ())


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
        try:
            self._process = subprocess.Popen(
                [sys.executable, "-P", _WORKER, str(self._memory), str(self._seconds)],
                env=os.environ | {"PYTHONPATH": os.pathsep.join(_import_path())},
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.DEVNULL,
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


def _import_path() -> list[str]:
    """List the folders where this process finds packages.

    The current folder may be the model's, so it counts only if vocabdump is installed there.
    """
    installed_in = os.path.dirname(os.path.dirname(limits.__file__))
    folders = [os.path.abspath(folder) for folder in sys.path if isinstance(folder, str)]
    return [folder for folder in folders if folder != os.getcwd() or folder == installed_in]


def _send(child: Child, facts: ModelFacts, batch: Sequence[Conversation], is_data: bool) -> None:
    chats = []
    size = 0
    for chat in batch:
        variables = _as_json(_variables(chat))
        longest = limits.MAX_TEMPLATE_CHARACTERS + 10 * len(variables)
        chats.append((template_place(facts, chat), msgspec.Raw(variables), longest))
        size += len(variables)
    roles = [role for role in reversed(facts.roles) if role.name != "listed"]
    request = {
        "templates": [template.text for template in facts.templates],
        "tokens": {f"{role.name}_token": role.content for role in roles},
        "chats": chats,
    }
    child.send(_as_json(request), size / limits.TEMPLATE_BYTES_PER_SECOND if is_data else 0)


def _variables(request: Conversation) -> dict[str, Any]:
    return {
        "messages": list(map(_as_passed, request.messages)),
        "tools": request.tools,
        "documents": None,
        "add_generation_prompt": False,
        **request.variables,
    }


def _as_passed(message: Mapping[str, Any]) -> dict[str, Any]:
    """Drop a message's nulls, and give its reasoning both usual names, as transformers 5 does.

    A null `content` is left to the worker, which drops it unless the template then fails.
    """
    passed = {key: value for key, value in message.items() if value is not None or key == "content"}
    for key in _REASONING_KEYS:
        if key in passed:
            return {"thinking": passed[key]} | passed | {"reasoning_content": passed[key]}
    return passed


def _as_json(value: object) -> bytes:
    """Write what the template gets. It is plain data, so there is no way from it into Python."""
    try:
        return msgspec.json.encode(value, enc_hook=lambda array: array.tolist())
    except (AttributeError, TypeError, ValueError, RecursionError) as error:
        raise VocabdumpError(
            f"the chat or its template is not plain data ({error})",
            "use only whole characters, numbers, lists and dicts",
        ) from None


class Stopped(Exception):
    """The child gave no answer. The argument says why."""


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
