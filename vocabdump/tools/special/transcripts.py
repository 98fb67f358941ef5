"""Long made-up chats, whose texts show whatever a template does to a message."""

from typing import Any, NamedTuple

from vocabdump.corpus.chats import Conversation
from vocabdump.tokenizer.templates.samples import (
    ARGUMENT_NAMES,
    TOOLS,
    message,
    tool_call,
    tool_result,
)

# Each text is a label and this body. Escaping, a change of case, joined lines and a limit on the
# length all change it.
PADDING = " and so on" * 500
BODY = f': is "a < b" & it\'s <i>OK</i>?\n\n  Yes,  é你好🙂{PADDING}.'

SYSTEM = "System"
NO_CONTENT = "a chat whose tool call has no content"
_ROUNDS = 6


class Transcript(NamedTuple):
    description: str
    labels: list[str]  # of its texts, in their order
    conversation: Conversation


def transcripts(in_parts: bool, reads_calls: bool) -> list[Transcript]:
    """List the chats, each with a system message and without one, which a template may decline."""

    def said(role: str, label: str) -> tuple[list[str], dict[str, Any]]:
        return [label], message(role, label + BODY, in_parts)

    turns = []
    for number in range(1, _ROUNDS + 1):
        turns += [said("user", f"Question {number}"), said("assistant", f"Answer {number}")]
    labels = {name: f"Argument {number}" for number, name in enumerate(ARGUMENT_NAMES, 1)}
    arguments = {name: label + BODY for name, label in labels.items()}
    call = list(labels.values()), tool_call(arguments, in_parts)
    result = ["Result"], tool_result("Result" + BODY, in_parts)
    kinds = [
        ("a prompt", turns[:-1], None, True),
        ("a finished chat", turns, None, False),
        ("a prompt with tools", turns[:1], TOOLS, True),
        ("a chat that ends with a tool call", [turns[0], call], TOOLS, False),
        ("a prompt after a tool's result", [turns[0], call, result], TOOLS, True),
        ("a finished chat with a tool call", [turns[0], call, result, turns[1]], TOOLS, False),
    ]
    if reads_calls:  # any other template takes the call for an answer, which must have a content
        bare = [turns[0], (call[0], call[1] | {"content": None}), result]
        kinds.append((NO_CONTENT, bare, TOOLS, True))
    chats = []
    for first in ([said("system", SYSTEM)], []):
        for description, rest, tools, is_prompt in kinds:
            texts = [label for own, _ in first + rest for label in own]
            messages = [each for _, each in first + rest]
            variables = {"add_generation_prompt": is_prompt}
            chats.append(Transcript(description, texts, Conversation(messages, tools, variables)))
    return chats


def long_chats(in_parts: bool, reads_calls: bool) -> list[Conversation]:
    return [each.conversation for each in transcripts(in_parts, reads_calls)]
