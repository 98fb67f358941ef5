"""A model's chat templates: what their text mentions, and what they make of short made-up chats."""

import json
import re
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

from vocabdump.analysis.templates.render import Rendered, render_batches, template_place
from vocabdump.corpus.chats import Conversation
from vocabdump.vocab import Vocab
from vocabdump.vocab.facts import ModelFacts

QUESTION = "Which way is north"
ANSWER = "Towards the pole star"
FOLLOW_UP = "And by day"
TOOL = "read_compass"
ARGUMENT = "Harbour of Qingdao"
RESULT = "The needle points left"

_PLACE = {"type": "string", "description": "Where the ship is"}
_TOOLS = [
    {
        "type": "function",
        "function": {
            "name": TOOL,
            "description": "Read the compass",
            "parameters": {
                "type": "object",
                "properties": {"place": _PLACE},
                "required": ["place"],
            },
        },
    }
]
_PROMPT = {"add_generation_prompt": True}
_CALL_ID = "call00001"  # Mistral's templates take only nine letters and digits
_MARKER = re.compile(r"<[^<>\s{}'\"]{1,80}>|\[/?[A-Za-z_]{2,40}\]|<[|｜][^<>\n]{1,80}>")
_COMMENT = re.compile(r"\{#.*?#\}", re.DOTALL)
_SPLIT = re.compile(r"""\.r?(?:split|partition)\(\s*(["'])(.{1,100}?)\1""")


class Samples(NamedTuple):
    """The made-up chats, rendered."""

    asked: Rendered  # a question
    prompt: Rendered  # the same, with the generation prompt
    system_prompt: Rendered  # the same, after a system message
    answered: Rendered  # a question and its answer
    continued: Rendered  # the same, and then another question
    called: Rendered  # a question, and the call of a tool
    call_answered: Rendered  # the same, and then the tool's result and the answer
    call_with_string: Rendered  # the same, with the call's arguments as a JSON string


def _sample_requests(in_parts: bool) -> list[Conversation]:
    """List the chats of `Samples`. `in_parts` gives each text in a list, for multimodal models."""

    def message(role: str, text: str) -> dict[str, Any]:
        return {"role": role, "content": [{"type": "text", "text": text}] if in_parts else text}

    def call(arguments: object) -> dict[str, Any]:
        function = {"name": TOOL, "arguments": arguments}
        calls = [{"id": _CALL_ID, "type": "function", "function": function}]
        return message("assistant", "") | {"tool_calls": calls}

    question = message("user", QUESTION)
    answer = message("assistant", ANSWER)
    result = message("tool", RESULT) | {"name": TOOL, "tool_call_id": _CALL_ID}
    arguments = {"place": ARGUMENT}
    return [
        Conversation([question]),
        Conversation([question], variables=_PROMPT),
        Conversation([message("system", "Be brief"), question], variables=_PROMPT),
        Conversation([question, answer]),
        Conversation([question, answer, message("user", FOLLOW_UP)]),
        Conversation([question, call(arguments)], _TOOLS),
        Conversation([question, call(arguments), result, answer], _TOOLS),
        Conversation([question, call(json.dumps(arguments)), result, answer], _TOOLS),
    ]


def _problem_of(samples: Samples) -> Rendered | None:
    """Return why the chats without tools cannot be judged, if they cannot."""
    for rendered in (samples.answered, samples.continued):
        if rendered.failure:
            return rendered
        if ANSWER not in rendered.text:
            return Rendered("it leaves out the assistant's text", "stopped")
    return None


class Templates:
    def __init__(
        self,
        facts: ModelFacts,
        own_chat: Conversation | None = None,
        meanwhile: Callable[[], object] = lambda: None,
    ) -> None:
        """Render the made-up chats and the user's own. `meanwhile` runs while the child works."""
        self.files = list(dict.fromkeys(template.file for template in facts.templates))
        self.text = "\n".join(_COMMENT.sub("", template.text) for template in facts.templates)
        self.samples: Samples | None = None  # None: there is no template
        self.problem: Rendered | None = None
        self.own_chat: Rendered | None = None
        self.by_name: dict[str, Rendered] = {}  # a question, rendered by each named template
        self.tool_file = ""  # of the template for chats with tools
        texts = [self.text]
        if facts.templates:
            self._render(facts, own_chat, meanwhile)
            self.tool_file = facts.templates[template_place(facts, Conversation([], _TOOLS))].file
        else:
            meanwhile()
        if self.samples and not self.problem:
            texts += [self.samples.answered.text, self.samples.continued.text]
        # What looks like <|x|>, <x> or [X]. The rendering has those that are built from parts.
        self.markers = list(dict.fromkeys(_MARKER.findall("\n".join(texts))))
        self.splits_on = {match[2] for match in _SPLIT.finditer(self.text)}
        role_ids = map(facts.role_id, re.findall(r"\b(\w+)_token\b", self.text))
        self.role_ids = {id for id in role_ids if id is not None}

    def _render(
        self, facts: ModelFacts, own_chat: Conversation | None, meanwhile: Callable[[], object]
    ) -> None:
        as_strings = _sample_requests(in_parts=False)
        names = list(dict.fromkeys(template.name for template in facts.templates))
        requests = [*as_strings, *_sample_requests(in_parts=True)]
        requests += [as_strings[0]._replace(template=name) for name in names]
        if own_chat:
            requests.append(own_chat)

        def one_batch() -> Iterator[list[Conversation]]:
            yield requests
            meanwhile()

        (results,) = render_batches(facts, one_batch())
        rest = iter(results)
        strings = Samples._make(next(rest) for _ in as_strings)
        parts = Samples._make(next(rest) for _ in as_strings)
        takes_only_parts = _problem_of(strings) and not _problem_of(parts)
        self.samples = parts if takes_only_parts else strings
        self.problem = _problem_of(self.samples)
        self.by_name = {name: next(rest) for name in names}
        self.own_chat = next(rest, None)

    def mentions(self, content: str) -> bool:
        """Tell whether the templates contain a token's text. White space is only layout there."""
        if _MARKER.fullmatch(content):
            return content in self.markers
        return bool(content.strip()) and content in self.text

    def used_ids(self, facts: ModelFacts) -> set[int]:
        """Return the ids of the added tokens that the templates use."""
        mentioned = {id for id, token in facts.added.items() if self.mentions(token.content)}
        return mentioned | self.role_ids


def roles_by_id(vocab: Vocab, templates: Templates) -> dict[int, tuple[str, ...]]:
    """Gather the jobs that a model's files give to each token: `eos`, `stop`, `template` ..."""
    facts = vocab.facts
    jobs = [(role.id, role.name) for role in facts.roles if role.name != "listed"]
    for entry in facts.config_ids:
        jobs.append((entry.id, "stop" if entry.is_stop else entry.name.rpartition("_token_")[0]))
    jobs += [(id, "template") for id in templates.used_ids(facts)]
    roles: dict[int, tuple[str, ...]] = {}
    for id, name in dict.fromkeys(jobs):
        if id is not None:
            roles[id] = (*roles.get(id, ()), name)
    return roles
