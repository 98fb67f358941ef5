"""A model's chat templates: what their text mentions, and what they make of short made-up chats."""

import json
import re
from collections.abc import Callable, Iterator
from itertools import chain, islice
from typing import Any, NamedTuple

from vocabdump.corpus.chats import Conversation
from vocabdump.tokenizer.templates.render import Rendered, render_batches, template_place
from vocabdump.vocab import Vocab
from vocabdump.vocab.facts import ChatTemplate, ModelFacts

QUESTION = "Which way is north"
ANSWER = "Towards the pole star"
FOLLOW_UP = "And by day"
ARGUMENT = "Harbour of Qingdao"
RESULT = "The needle points left"
TOOL = "read_compass"
ARGUMENT_NAMES = ("place", "ship")
CALL_ID = "call00001"  # Mistral's templates take only nine letters and digits
TOOLS = [
    {
        "type": "function",
        "function": {
            "name": TOOL,
            "description": "Read the compass",
            "parameters": {
                "type": "object",
                "properties": {
                    name: {"type": "string", "description": f"The name of the {name}"}
                    for name in ARGUMENT_NAMES
                },
                "required": ["place"],
            },
        },
    }
]

THINKING = re.compile(r"[<\[][^<>\[\]\s]*(?:think|thought|reason)", re.IGNORECASE)
_PROMPT = {"add_generation_prompt": True}
_MARKER = re.compile(r"<[^<>\s{}'\"]{1,80}>|\[/?[A-Za-z_]{2,40}\]|<[|｜][^<>\n]{1,80}>")
_READS_CALLS = re.compile(r"""[.'"]tool_calls\b""")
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
    reasoned: Rendered  # a question, and an answer that has reasoning


def message(role: str, text: str, in_parts: bool) -> dict[str, Any]:
    """Make a message. `in_parts` gives its text in a list, for multimodal models."""
    return {"role": role, "content": [{"type": "text", "text": text}] if in_parts else text}


def tool_call(arguments: object, in_parts: bool) -> dict[str, Any]:
    function = {"name": TOOL, "arguments": arguments}
    calls = [{"id": CALL_ID, "type": "function", "function": function}]
    return message("assistant", "", in_parts) | {"tool_calls": calls}


def tool_result(text: str, in_parts: bool) -> dict[str, Any]:
    return message("tool", text, in_parts) | {"name": TOOL, "tool_call_id": CALL_ID}


def _sample_requests(in_parts: bool) -> list[Conversation]:
    """List the chats of `Samples`."""
    question = message("user", QUESTION, in_parts)
    answer = message("assistant", ANSWER, in_parts)
    result = tool_result(RESULT, in_parts)
    call = tool_call({"place": ARGUMENT}, in_parts)
    call_with_string = tool_call(json.dumps({"place": ARGUMENT}), in_parts)
    return [
        Conversation([question]),
        Conversation([question], variables=_PROMPT),
        Conversation([message("system", "Be brief", in_parts), question], variables=_PROMPT),
        Conversation([question, answer]),
        Conversation([question, answer, message("user", FOLLOW_UP, in_parts)]),
        Conversation([question, call], TOOLS),
        Conversation([question, call, result, answer], TOOLS),
        Conversation([question, call_with_string, result, answer], TOOLS),
        Conversation([question, answer | {"reasoning_content": "Look up"}]),
    ]


def _problem_of(samples: Samples) -> Rendered | None:
    """Return why the chats without tools cannot be judged, if they cannot."""
    for rendered in (samples.answered, samples.continued):
        if rendered.failure:
            return rendered
        if ANSWER not in rendered.text:
            return Rendered("", "leaves out the answer")
    return None


class Templates:
    def __init__(
        self,
        facts: ModelFacts,
        own_chat: Conversation | None = None,
        meanwhile: Callable[[], object] = lambda: None,
        long_chats: Callable[[bool, bool], list[Conversation]] = lambda *_: [],
    ) -> None:
        """Render the made-up chats and the user's own. `meanwhile` runs while the child works.

        `long_chats` is told whether texts come in parts, and whether the template reads calls.
        """
        for_tools = ChatTemplate("", "")
        if facts.templates:
            for_tools = facts.templates[template_place(facts, Conversation([], TOOLS))]
        self.tool_file = for_tools.file
        self.reads_calls = bool(_READS_CALLS.search(_COMMENT.sub("", for_tools.text)))
        self._long_chats = long_chats
        self.files = list(dict.fromkeys(template.file for template in facts.templates))
        self.text = "\n".join(_COMMENT.sub("", template.text) for template in facts.templates)
        self.samples: Samples | None = None  # None: there is no template
        self.problem: Rendered | None = None
        self.long: list[Rendered] = []
        self.own_chat: Rendered | None = None
        self.by_name: dict[str, Rendered] = {}  # a question, rendered by each named template
        texts = [self.text]
        if facts.templates:
            self._render(facts, own_chat, meanwhile)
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
        names = list(dict.fromkeys(template.name for template in facts.templates))
        groups = []
        for in_parts in (False, True):
            groups.append(_sample_requests(in_parts))
            groups.append(self._long_chats(in_parts, self.reads_calls))
        groups.append([groups[0][0]._replace(template=name) for name in names])
        groups.append([own_chat] if own_chat else [])

        def one_batch() -> Iterator[list[Conversation]]:
            yield list(chain(*groups))
            meanwhile()

        (results,) = render_batches(facts, one_batch(), is_data=False)
        rest = iter(results)
        short, long, short_in_parts, long_in_parts, named, own = (
            list(islice(rest, len(group))) for group in groups
        )
        self.samples = Samples._make(short)
        if _problem_of(self.samples) and not _problem_of(Samples._make(short_in_parts)):
            self.samples, long = Samples._make(short_in_parts), long_in_parts
        self.problem = _problem_of(self.samples)
        self.long = long
        self.by_name = dict(zip(names, named, strict=True))
        self.own_chat = own[0] if own else None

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
