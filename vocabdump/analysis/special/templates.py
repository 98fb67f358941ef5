"""What a chat template mentions, in its text and in a rendered chat."""

import re
from collections.abc import Iterable

from vocabdump.analysis.special.rendering import CannotRender, Rendering, render
from vocabdump.text.display import printable
from vocabdump.vocab.facts import ModelFacts

_MARKER = re.compile(r"<[^<>\s{}'\"]{1,80}>|\[/?[A-Za-z_]{2,40}\]")
_COMMENT = re.compile(r"\{#.*?#\}", re.DOTALL)
_SPLIT = re.compile(r"""\.r?(?:split|partition)\(\s*(["'])(.{1,100}?)\1""")


class Templates:
    def __init__(self, meta: ModelFacts) -> None:
        self.files = list(dict.fromkeys(file for file, _ in meta.templates))
        self.text = "\n".join(_COMMENT.sub("", text) for _, text in meta.templates)
        self.rendering: Rendering | None = None
        self.failure = ""  # why there is no rendering
        if meta.templates:
            tokens = {f"{role.name}_token": role.content for role in reversed(meta.roles)}
            try:
                self.rendering = render(meta.templates[0][1], tokens)
            except CannotRender as reason:
                self.failure = (
                    f"the chat template in {self.files[0]} cannot be rendered "
                    f"({printable(str(reason))})"
                )
        # What looks like <|x|>, <x> or [X]. The rendering has those that the template puts together from parts.
        self.markers = list(
            dict.fromkeys(_MARKER.findall("\n".join([self.text, *(self.rendering or ())])))
        )
        self.splits_on = {match[2] for match in _SPLIT.finditer(self.text)}
        variables = set(re.findall(r"\b(\w+)_token\b", self.text))
        self.role_ids = {id for name in variables if (id := meta.role_id(name)) is not None}

    def literals_among(self, contents: Iterable[str]) -> set[str]:
        """Which of these occur in the text. White space is layout there, so a token of it does not count."""
        markers = set(self.markers)
        return {
            content
            for content in contents
            if content in markers
            or (content.strip() and not _MARKER.fullmatch(content) and content in self.text)
        }
