"""A model's chat templates: what their text mentions, and what the default one renders."""

import re

from vocabdump.analysis.special.rendering import CannotRender, Rendering, render
from vocabdump.text.display import printable
from vocabdump.vocab import Vocab
from vocabdump.vocab.facts import ModelFacts

_MARKER = re.compile(r"<[^<>\s{}'\"]{1,80}>|\[/?[A-Za-z_]{2,40}\]|<[|｜][^<>\n]{1,80}>")
_COMMENT = re.compile(r"\{#.*?#\}", re.DOTALL)
_SPLIT = re.compile(r"""\.r?(?:split|partition)\(\s*(["'])(.{1,100}?)\1""")


class Templates:
    def __init__(self, facts: ModelFacts) -> None:
        self.files = list(dict.fromkeys(template.file for template in facts.templates))
        self.text = "\n".join(_COMMENT.sub("", template.text) for template in facts.templates)
        self.rendering: Rendering | None = None
        self.failure = ""  # why there is no rendering
        texts = [self.text]
        if facts.templates:
            tokens = {f"{role.name}_token": role.content for role in reversed(facts.roles)}
            try:
                self.rendering = render(facts.templates[0].text, tokens)
                texts += [self.rendering.answered, self.rendering.continued]
            except CannotRender as reason:
                self.failure = (
                    f"the chat template in {self.files[0]} cannot be rendered "
                    f"({printable(str(reason))})"
                )
        # What looks like <|x|>, <x> or [X]. The rendering has those that are built from parts.
        self.markers = list(dict.fromkeys(_MARKER.findall("\n".join(texts))))
        self.splits_on = {match[2] for match in _SPLIT.finditer(self.text)}
        role_ids = map(facts.role_id, re.findall(r"\b(\w+)_token\b", self.text))
        self.role_ids = {id for id in role_ids if id is not None}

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
