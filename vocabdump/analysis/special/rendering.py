"""A short made-up chat, rendered with the model's own template.

minijinja runs the template within a limit of fuel. It is handed strings only, so it has no way into Python.
"""

import json
import re
import subprocess
import sys
from typing import NamedTuple

from vocabdump.analysis.special import engine
from vocabdump.limits import MAX_TEMPLATE_CHARACTERS, TEMPLATE_FUEL, TEMPLATE_SECONDS

QUESTION, ANSWER, FOLLOW_UP = "Which way is north", "Towards the pole star", "And by day"
_TURNS = [("user", QUESTION), ("assistant", ANSWER), ("user", FOLLOW_UP)]
_REFUSED = "\ufdd0"  # a noncharacter
# What transformers gives every template. It is one line, so that an error's line number is the template's own.
_MACROS = (
    f"{{% macro raise_exception(message) %}}{_REFUSED}{{{{ message }}}}{_REFUSED}{{% endmacro %}}"
    "{% macro strftime_now(format) %}1 January 2025{% endmacro %}"
)
_GENERATION_TAG = re.compile(
    r"(\{%[-+]?\s*)(end)?generation(?=\s*[-+]?%\})"
)  # transformers' own; it adds no text


class CannotRender(Exception):
    """The argument says why. It may quote the template, and is not escaped."""


class Rendering(NamedTuple):
    answered: str  # a question and its answer
    continued: str  # and then another question


def render(template: str, tokens: dict[str, str]) -> Rendering:
    """`tokens` are the template's variables, such as `eos_token`."""
    if len(template) > MAX_TEMPLATE_CHARACTERS:
        raise CannotRender(f"it is longer than {MAX_TEMPLATE_CHARACTERS:,} characters")
    source = _GENERATION_TAG.sub(lambda tag: tag[1] + ("endif" if tag[2] else "if true"), template)
    chats = [_prelude(turns, in_parts) + source for in_parts in (False, True) for turns in (2, 3)]
    results = _run_engine(chats, tokens)
    try:
        return Rendering(*map(_text, results[:2]))
    except CannotRender as first:
        try:  # the template of a multimodal model may take only lists of parts
            return Rendering(*map(_text, results[2:]))
        except CannotRender:
            raise first from None


def _prelude(turns: int, in_parts: bool) -> str:
    messages = [
        {"role": role, "content": [{"type": "text", "text": text}] if in_parts else text}
        for role, text in _TURNS[:turns]
    ]
    settings = {"messages": json.dumps(messages), "add_generation_prompt": "false", "tools": "none"}
    return _MACROS + "".join(f"{{% set {name} = {value} %}}" for name, value in settings.items())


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
        said = error.stderr.decode(errors="replace").strip().rpartition("\n")[2]
        raise CannotRender(
            f"minijinja crashed with status {error.returncode} {said}"[:200].strip()
        ) from None
    except (OSError, ValueError) as error:
        raise CannotRender(f"minijinja cannot be run: {error}"[:200]) from None
    return results


def _text(result: dict[str, str]) -> str:
    if "error" in result:
        raise CannotRender(result["error"][:200])
    text = result["text"]
    if _REFUSED in text:
        raise CannotRender(f"it refuses the chat: {text.split(_REFUSED)[1][:200]}")
    if ANSWER not in text:
        raise CannotRender("it leaves out the assistant's text")
    return text
