"""The script of the child process. It renders chat templates, and runs transformers.

Each request and each answer is one line of JSON. The script imports nothing of vocabdump, so that
it starts quickly.
"""

import faulthandler
import json
import os
import signal
import sys
import time
import traceback
from contextlib import suppress
from datetime import datetime
from functools import cache
from typing import Any

_PR_SET_PDEATHSIG = 1


class _Refusal(Exception):
    """The template called `raise_exception`."""


def _raise_exception(message: object) -> None:
    raise _Refusal(message)


def _tojson(
    x: object,
    ensure_ascii: bool = False,
    indent: Any = None,
    separators: Any = None,
    sort_keys: bool = False,
) -> str:
    """Write JSON. The filter that jinja2 has would escape HTML, and takes fewer options."""
    return json.dumps(
        x, ensure_ascii=ensure_ascii, indent=indent, separators=separators, sort_keys=sort_keys
    )


@cache
def _compiled(source: str) -> Any:
    """Compile a template with the settings, the functions and the tag that transformers gives."""
    from jinja2 import ext, nodes, parser, sandbox

    class GenerationTag(ext.Extension):
        """Marks the assistant's text for training. It adds no text."""

        tags = {"generation"}  # noqa: RUF012

        def parse(self, parser: parser.Parser) -> nodes.Node:
            line = next(parser.stream).lineno
            body = parser.parse_statements(("name:endgeneration",), drop_needle=True)
            return nodes.Scope(body, lineno=line)

    environment = sandbox.ImmutableSandboxedEnvironment(
        trim_blocks=True, lstrip_blocks=True, extensions=[GenerationTag, ext.loopcontrols]
    )
    environment.filters["tojson"] = _tojson
    environment.globals["raise_exception"] = _raise_exception
    environment.globals["strftime_now"] = lambda format: datetime.now().strftime(format)
    return environment.from_string(source)


def _render_chat(source: str, variables: dict[str, Any], longest: int) -> tuple[str, str | None]:
    """Drop a null `content`, as transformers does since 5.27. If that fails, pass None."""
    given = variables["messages"]
    messages = [{key: each[key] for key in each if each[key] is not None} for each in given]
    text, failure = _render(source, variables | {"messages": messages}, longest)
    return _render(source, variables, longest) if failure and messages != given else (text, failure)


def _render(source: str, variables: dict[str, Any], longest: int) -> tuple[str, str | None]:
    """Return the text and None, or else a message and the kind of failure."""
    failure = "does not compile"
    try:
        template = _compiled(source)
        failure = "crashes"
        text: str = template.render(variables)
        text.encode()  # half of a surrogate pair cannot be tokenized
    except _Refusal as refusal:
        return str(refusal)[:1000], "refuses"
    except ImportError as error:
        return f"{error}; install vocabdump again", "stopped"
    except MemoryError:
        return "it needs more memory than the limit", "stopped"
    except Exception as error:
        return _described(error), failure
    if len(text) > longest:
        return f"it writes more than {longest:,} characters", "stopped"
    return text, None


def _described(error: Exception) -> str:
    """Describe an error, with its line in the template."""
    frames = traceback.extract_tb(error.__traceback__)
    lines = [frame.lineno for frame in frames if frame.filename in ("<template>", "<unknown>")]
    message = str(getattr(error, "message", None) or error)[:1000] or type(error).__name__
    return f"line {lines[-1]}: {message}" if lines else message


def _encode_with_transformers(folder: str, texts: list[str]) -> dict[str, Any]:
    os.environ["HF_HUB_OFFLINE"] = "1"
    # transformers then takes torch as not installed. No tokenizer needs it, and it loads slowly.
    sys.modules["torch"] = None  # type: ignore[assignment]
    answer: dict[str, Any] = {}
    try:
        import transformers

        answer["version"] = transformers.__version__
        tokenizer = transformers.AutoTokenizer.from_pretrained(
            folder, local_files_only=True, trust_remote_code=False
        )
        answer["name"] = type(tokenizer).__name__
        answer["ids"] = [tokenizer.encode(text, add_special_tokens=False) for text in texts]
    except Exception as error:
        answer["error"] = " ".join(str(error).split()) or type(error).__name__
        answer["lacks_package"] = isinstance(error, ImportError)
    return answer


def _answer(request: dict[str, Any]) -> object:
    if "folder" in request:
        return _encode_with_transformers(request["folder"], request["texts"])
    return [
        _render_chat(request["templates"][place], request["tokens"] | variables, longest)
        for place, variables, longest in request["chats"]
    ]


def _limit_this_process(memory: int) -> None:
    """Limit the memory, and end with the parent. On Windows the parent sees to both."""
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    if sys.platform != "win32":
        import resource

        with suppress(ValueError):  # the user's own limit is lower
            resource.setrlimit(resource.RLIMIT_DATA, (memory, memory))
    if sys.platform == "linux":
        import ctypes

        ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, signal.SIGKILL)


def _serve(seconds: float) -> None:
    """Answer requests. All of them share `seconds`, and each brings some more time of its own."""
    answers = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # what a library prints is no answer
    left = seconds
    for line in sys.stdin.buffer:
        more_seconds, request = json.loads(line)
        left = min(left, seconds) + more_seconds
        start = time.monotonic()
        # This timer also ends a computation inside C code. Its report starts with "Timeout".
        faulthandler.dump_traceback_later(max(left, 1e-6), exit=True, file=answers)
        answer = _answer(request)
        faulthandler.cancel_dump_traceback_later()
        left -= time.monotonic() - start
        answers.write(json.dumps(answer).encode() + b"\n")
        answers.flush()


if __name__ == "__main__":
    _limit_this_process(int(sys.argv[1]))
    _serve(float(sys.argv[2]))
