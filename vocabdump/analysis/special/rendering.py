"""A short made-up chat, rendered with the model's own template.

minijinja runs the template within a limit of fuel. It is handed strings only, so it has no way into Python.
"""

import json
import re
from typing import NamedTuple

from vocabdump.limits import MAX_TEMPLATE_CHARACTERS, TEMPLATE_FUEL
from vocabdump.text.display import printable

QUESTION, ANSWER, FOLLOW_UP = "Which way is north", "Towards the pole star", "And by day"
_TURNS = [("user", QUESTION), ("assistant", ANSWER), ("user", FOLLOW_UP)]
_REFUSED = "\ufdd0"  # a noncharacter
# What transformers gives every template. It is one line, so that an error's line number is the template's own.
_PRELUDE = (
    f"{{% macro raise_exception(message) %}}{_REFUSED}{{{{ message }}}}{_REFUSED}{{% endmacro %}}"
    "{% macro strftime_now(format) %}1 January 2025{% endmacro %}"
)
_GENERATION_TAG = re.compile(r"(\{%[-+]?\s*)(end)?generation(?=\s*[-+]?%\})")  # transformers' own; it adds no text


class CannotRender(Exception):
    """The argument says why."""


class Rendering(NamedTuple):
    answered: str  # a question and its answer
    continued: str  # and then another question


def render(template: str, tokens: dict[str, str]) -> Rendering:
    """`tokens` are the template's variables, such as `eos_token`."""
    if len(template) > MAX_TEMPLATE_CHARACTERS:
        raise CannotRender(f"it is longer than {MAX_TEMPLATE_CHARACTERS:,} characters")
    source = _GENERATION_TAG.sub(lambda tag: tag[1] + ("endif" if tag[2] else "if true"), template)
    try:
        return Rendering(_render(source, tokens, 2, in_parts=False), _render(source, tokens, 3, in_parts=False))
    except CannotRender as first:
        try:  # the template of a multimodal model may take only lists of parts
            return Rendering(_render(source, tokens, 2, in_parts=True), _render(source, tokens, 3, in_parts=True))
        except CannotRender:
            raise first from None


def _render(source: str, tokens: dict[str, str], turns: int, in_parts: bool) -> str:
    from minijinja import Environment, TemplateError

    messages = [
        {"role": role, "content": [{"type": "text", "text": text}] if in_parts else text}
        for role, text in _TURNS[:turns]
    ]
    settings = {"messages": json.dumps(messages), "add_generation_prompt": "false", "tools": "none"}
    prelude = _PRELUDE + "".join(f"{{% set {name} = {value} %}}" for name, value in settings.items())
    environment = Environment(fuel=TEMPLATE_FUEL, trim_blocks=True, lstrip_blocks=True, debug=False)
    try:
        text = environment.render_str(prelude + source, **tokens)
    except TemplateError as error:
        if error.kind == "OutOfFuel":
            raise CannotRender("it ran out of fuel, the limit on time and memory") from None
        raise CannotRender(printable(f"line {error.line}: {error.detail or error.kind}"[:200])) from None
    except UnicodeEncodeError:
        raise CannotRender("it is not valid Unicode") from None
    if _REFUSED in text:
        raise CannotRender(printable(f"it refuses the chat: {text.split(_REFUSED)[1][:200]}"))
    if ANSWER not in text:
        raise CannotRender("it leaves out the assistant's text")
    return text
