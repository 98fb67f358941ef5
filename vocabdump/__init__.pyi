from .analysis.audit.audit import (
    Audit as Audit,
    Fragment as Fragment,
    audit as audit,
    duplicates as duplicates,
    fragments as fragments,
    unreachable as unreachable,
)
from .analysis.audit.under_trained import (
    UnderTrained as UnderTrained,
    under_trained as under_trained,
)
from .analysis.characters import (
    CharacterStatus as CharacterStatus,
    compare_characters as compare_characters,
)
from .analysis.decode import decode as decode, labels as labels
from .analysis.encode import encode as encode
from .analysis.explain import Explanation as Explanation, explain as explain
from .analysis.load import load as load
from .analysis.search import Matches as Matches, search as search
from .analysis.select import select as select
from .analysis.sequence import Decoded as Decoded
from .analysis.ungarble import Ungarbled as Ungarbled, ungarble as ungarble
from .analysis.view import view as view
from .analysis.words import WordSplit as WordSplit, compare_words as compare_words
from .bytelevel import (
    bytes_to_key as bytes_to_key,
    bytes_to_unicode as bytes_to_unicode,
    key_to_bytes as key_to_bytes,
    unicode_to_bytes as unicode_to_bytes,
)
from .errors import (
    NoEncoderError as NoEncoderError,
    UnknownIdError as UnknownIdError,
    VocabdumpError as VocabdumpError,
)
from .tokenizer.merges import MergeTree as MergeTree
from .tokenizer.reachability import Unreachable as Unreachable
from .tokenizer.rules.comparison import for_comparison as for_comparison
from .tools.ban.ban import BanList as BanList, ban as ban
from .tools.count.count import count as count
from .tools.count.result import Counts as Counts
from .tools.diff.diff import Diff as Diff, diff as diff
from .tools.diff.each_rule import RuleChange as RuleChange
from .tools.special.findings import Finding as Finding
from .tools.special.model import Chat as Chat
from .tools.special.probe import (
    TextProbe as TextProbe,
    TokenProbe as TokenProbe,
    probe as probe,
    probe_text as probe_text,
)
from .tools.special.special import (
    AddedTokenInfo as AddedTokenInfo,
    SpecialReport as SpecialReport,
    special as special,
)
from .vocab import Token as Token, Vocab as Vocab
from .vocab.records import Records as Records
from .writers.dump import Dumped as Dumped, dump as dump

__version__: str
