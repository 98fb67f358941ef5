"""The rules of a tiktoken rank file, which states none, and of a tekken.json."""

from typing import NamedTuple

from msgspec.structs import replace

from vocabdump.readers.rules.assumptions import assuming, completed_by_class
from vocabdump.readers.rules.from_sidecars import added_by_sidecars, around_by_settings
from vocabdump.vocab import Vocab
from vocabdump.vocab.rules import Rules, split_at

# Published rank files, by the start of their SHA-256: the name of each, and of its split rules.
_RANK_FILES = {
    "306cd27f": ("r50k_base", "gpt2"),
    "94b5ca7d": ("p50k_base", "gpt2"),
    "223921b7": ("cl100k_base", "cl100k"),
    "446a9538": ("o200k_base", "o200k"),
    "82e9d319": ("Llama 3", "llama3"),
    "d0bdbaf5": ("Llama 4", "o200k"),
    "b2b1b8df": ("Qwen", "qwen2"),
}


class RankRules(NamedTuple):
    size: int  # the file's own tokens, which come first in the table
    pattern: str | None  # a tekken.json states one
    skips_controls: bool = False

    def read(self, vocab: Vocab) -> Rules:
        rules = Rules(
            file=vocab.files[0],
            algorithm="ranks",
            whole_words=True,
            skips_controls=self.skips_controls,
            added=added_by_sidecars(vocab),
            around=around_by_settings(vocab),
        )
        if self.pattern:
            return replace(rules, split=[split_at(self.pattern)])
        if known := _RANK_FILES.get(self._digest(vocab)[:8]):
            name, split = known
            basis = f"the tokens, which are those of the published rank file of {name}"
            return assuming(rules, vocab, split, basis)
        return completed_by_class(
            rules, vocab, "it is not a published rank file that is known here"
        )

    def _digest(self, vocab: Vocab) -> str:
        """Hash the tokens as they were published, so that other line ends make no difference."""
        from base64 import b64encode
        from hashlib import sha256

        table = vocab.table
        pairs = zip(table.data[: self.size], table.ids, strict=False)
        lines = [b"%s %d\n" % (b64encode(data), id) for data, id in pairs]
        return sha256(b"".join(lines)).hexdigest()
