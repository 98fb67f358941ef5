from .analysis.audit import audit as audit
from .analysis.audit.duplicates import duplicates as duplicates
from .analysis.audit.fragments import Fragment as Fragment, fragments as fragments
from .analysis.audit.result import Audit as Audit
from .analysis.audit.under_trained import (
    UnderTrained as UnderTrained,
    under_trained as under_trained,
)
from .analysis.ban import ban as ban
from .analysis.ban.result import BanList as BanList
from .analysis.count import count as count
from .analysis.count.result import Counts as Counts
from .analysis.decode import decode as decode
from .analysis.diff import diff as diff
from .analysis.diff.findings import RuleChange as RuleChange
from .analysis.diff.result import Diff as Diff
from .analysis.encode import encode as encode
from .analysis.explain import explain as explain
from .analysis.explain.result import Explanation as Explanation
from .analysis.merges import MergeTree as MergeTree
from .analysis.reachability import Unreachable as Unreachable, unreachable as unreachable
from .analysis.search import search as search
from .analysis.search.result import Matches as Matches
from .analysis.select import select as select
from .analysis.sequence import Decoded as Decoded
from .analysis.special import special as special
from .analysis.special.chat import Chat as Chat
from .analysis.special.findings import Finding as Finding
from .analysis.special.probe import (
    TextProbe as TextProbe,
    TokenProbe as TokenProbe,
    probe as probe,
    probe_text as probe_text,
)
from .analysis.special.result import (
    AddedTokenInfo as AddedTokenInfo,
    SpecialReport as SpecialReport,
)
from .analysis.ungarble import Ungarbled as Ungarbled, ungarble as ungarble
from .analysis.words import WordSplit as WordSplit, compare_words as compare_words
from .errors import (
    NoEncoderError as NoEncoderError,
    UnknownIdError as UnknownIdError,
    VocabdumpError as VocabdumpError,
)
from .readers.load import load as load
from .readers.rules.comparison import for_comparison as for_comparison
from .text.spelling import (
    bytes_to_key as bytes_to_key,
    bytes_to_unicode as bytes_to_unicode,
    key_to_bytes as key_to_bytes,
    unicode_to_bytes as unicode_to_bytes,
)
from .vocab import Token as Token, Vocab as Vocab
from .vocab.records import Records as Records
from .writers.dump import Dumped as Dumped, dump as dump
from .writers.page import view as view

__version__: str
