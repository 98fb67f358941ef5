"""Render short made-up chats with the model's own template.

minijinja runs the template within a limit of fuel. Its variables are strings only, so it has no
way into Python.
"""

import json
import re
import subprocess
import sys
from contextlib import suppress
from typing import NamedTuple

from vocabdump.analysis.special import engine
from vocabdump.limits import MAX_TEMPLATE_CHARACTERS, TEMPLATE_FUEL, TEMPLATE_SECONDS

QUESTION = "Which way is north"
ANSWER = "Towards the pole star"
FOLLOW_UP = "And by day"
_SYSTEM = "Be brief"
_LONGEST_REASON = 200  # characters
_REFUSED = "\ufdd0"  # a noncharacter, which marks the message of `raise_exception`
# What transformers gives every template. It is one line, so that the line numbers in errors are
# the template's own.
_MACROS = (
    "{% macro raise_exception(message) %}"
    + _REFUSED
    + "{{ message }}"
    + _REFUSED
    + "{% endmacro %}"
    "{% macro strftime_now(format) %}1 January 2025{% endmacro %}"
)
# A tag that only transformers knows. It adds no text.
_GENERATION_TAG = re.compile(r"(\{%[-+]?\s*)(end)?generation(?=\s*[-+]?%\})")


class _Request(NamedTuple):
    turns: list[tuple[str, str]]  # the role and the text of each message
    add_generation_prompt: bool = False


_REQUESTS = (
    _Request([("user", QUESTION), ("assistant", ANSWER)]),
    _Request([("user", QUESTION), ("assistant", ANSWER), ("user", FOLLOW_UP)]),
    _Request([("system", _SYSTEM), ("user", QUESTION)], add_generation_prompt=True),
    _Request([("user", QUESTION)], add_generation_prompt=True),
)


class CannotRender(Exception):
    """The argument says why. It may quote the template, and is not escaped."""

    def __init__(self, reason: str) -> None:
        super().__init__(reason[:_LONGEST_REASON].strip())


class Rendering(NamedTuple):
    answered: str  # a question and its answer
    continued: str  # the same, and then another question
    prompts: list[str]  # a question that waits for its answer, with and without a system message


def render(template: str, tokens: dict[str, str]) -> Rendering:
    """Render the chats. `tokens` are the template's variables, such as `eos_token`."""
    if len(template) > MAX_TEMPLATE_CHARACTERS:
        raise CannotRender(f"it is longer than {MAX_TEMPLATE_CHARACTERS:,} characters")
    source = _GENERATION_TAG.sub(lambda tag: tag[1] + ("endif" if tag[2] else "if true"), template)
    try:
        return _render_chats(source, tokens, in_parts=False)
    except _Refused as first:
        try:  # the template of a multimodal model may take only lists of parts
            return _render_chats(source, tokens, in_parts=True)
        except CannotRender:
            raise first from None


class _Refused(CannotRender):
    """The engine ran, but the template did not give the chat."""


def _render_chats(source: str, tokens: dict[str, str], in_parts: bool) -> Rendering:
    sources = [_prelude(request, in_parts) + source for request in _REQUESTS]
    answered, continued, *others = _run_engine(sources, tokens)
    prompts = []
    for result in others:
        with suppress(_Refused):  # many templates take no system message
            prompts.append(_text(result, QUESTION))
    return Rendering(_text(answered, ANSWER), _text(continued, ANSWER), prompts)


def _prelude(request: _Request, in_parts: bool) -> str:
    """Write the template code that sets the variables of one chat."""
    messages = []
    for role, text in request.turns:
        content = [{"type": "text", "text": text}] if in_parts else text
        messages.append({"role": role, "content": content})
    variables = {
        "messages": json.dumps(messages),
        "add_generation_prompt": json.dumps(request.add_generation_prompt),
        "tools": "none",
        "documents": "none",
    }
    return _MACROS + "".join(f"{{% set {name} = {value} %}}" for name, value in variables.items())


def _run_engine(sources: list[str], tokens: dict[str, str]) -> list[dict[str, str]]:
    try:
        done = subprocess.run(
            [sys.executable, "-P", engine.__file__],
            input=json.dumps([sources, tokens, TEMPLATE_FUEL]).encode(),
            capture_output=True,
            timeout=TEMPLATE_SECONDS,
            check=True,
        )
        results: list[dict[str, str]] = json.loads(done.stdout)
    except subprocess.TimeoutExpired:
        raise CannotRender(f"it takes more than {TEMPLATE_SECONDS} seconds") from None
    except subprocess.CalledProcessError as error:
        last_line = error.stderr.decode(errors="replace").strip().rpartition("\n")[2]
        raise CannotRender(
            f"minijinja crashed with status {error.returncode} {last_line}"
        ) from None
    except (OSError, ValueError) as error:
        raise CannotRender(f"minijinja cannot be run: {error}") from None
    return results


def _text(result: dict[str, str], message: str) -> str:
    """Return a rendered chat, which must contain this message."""
    if "error" in result:
        raise _Refused(result["error"])
    text = result["text"]
    if _REFUSED in text:
        raise _Refused(f"it refuses the chat: {text.split(_REFUSED)[1]}")
    if message not in text:
        raise _Refused("it leaves out the assistant's text")
    if len(text) > MAX_TEMPLATE_CHARACTERS:
        raise _Refused(f"it writes more than {MAX_TEMPLATE_CHARACTERS:,} characters")
    return text
