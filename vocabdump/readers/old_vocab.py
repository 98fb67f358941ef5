"""The names that a Vocab pickled by release 71698b3 refers to. See `old_pickles.py`.

That release kept the facts and the source of the rules together, in a Metadata. The source was
a function of the Vocab, with its other arguments bound by `partial`.
"""

from collections.abc import Callable
from typing import Any

from vocabdump.readers.rules.fixed import LongestMatchRules, NoRules
from vocabdump.readers.rules.from_gguf import GgufRules
from vocabdump.readers.rules.from_keys import KeyRules
from vocabdump.readers.rules.from_pipeline import PipelineRules
from vocabdump.readers.rules.from_ranks import RankRules
from vocabdump.readers.rules.from_sentencepiece import SentencePieceRules
from vocabdump.readers.rules.user_split import UserSplit
from vocabdump.vocab import Vocab
from vocabdump.vocab.facts import ChatTemplate, ModelFacts
from vocabdump.vocab.pipeline import Pipeline as Pipeline
from vocabdump.vocab.vocabulary import RuleSource

# Called with its bound arguments, each of these gives today's RuleSource.
pipeline_rules = PipelineRules
gguf_rules = GgufRules
rank_rules = RankRules
key_rules = KeyRules
no_rules = NoRules
longest_match_rules = LongestMatchRules
PieceSettings = SentencePieceRules
# These occur only in the rules that were cached, which are dropped and read again.
_read_merges = _refuse = list


def sentencepiece_rules(settings: SentencePieceRules) -> RuleSource:
    return settings


def stated_by_user(read_rules: Callable[[], RuleSource], split: str) -> RuleSource:
    return UserSplit(read_rules(), split)


class Metadata:
    _FIELDS = """
        files address left_out warnings listings superseded added roles config_ids templates
        pipeline read_rules settings embedding_rows tokenizer_class adds_bos other_numbering
        typed_pieces byte_level_decoder
    """

    def __init__(self, *values: Any) -> None:
        self._values = dict(zip(self._FIELDS.split(), values, strict=True))

    def upgrade(self, state: dict[str, Any]) -> Vocab:
        """Build today's Vocab from the attributes of the pickled one."""
        values = dict(self._values)
        rule_source = values.pop("read_rules")()
        values["templates"] = [ChatTemplate(*pair) for pair in values["templates"]]
        return Vocab(
            state["name"],
            state["format"],
            state["_spelling"],
            state["_table"],
            ModelFacts(**values),
            rule_source,
        )
