"""Show what is really in a language model's vocabulary: every token's exact bytes and text."""

from typing import TYPE_CHECKING

__version__ = "0.1.0"

# Each name is imported when it is first used, so that a command loads only what it needs.
_NAMES = {
    "errors": "NoEncoderError UnknownIdError VocabdumpError",
    "text.spelling": "bytes_to_key bytes_to_unicode key_to_bytes unicode_to_bytes",
    "vocab": "Token Vocab",
    "analysis.select": "select",
    "readers.load": "load",
    "writers.dump": "Dumped dump",
    "writers.page": "view",
    "analysis.search.matches": "search",
    "analysis.decode": "Decoded decode",
    "analysis.encode": "encode",
    "analysis.ungarble": "Ungarbled ungarble",
    "analysis.audit.summary": "Audit audit duplicates",
    "analysis.audit.fragments": "Fragment fragments",
    "analysis.audit.reachability": "Unreachable unreachable",
    "analysis.special.findings": "Finding",
    "analysis.special.report": "AddedTokenInfo SpecialReport special",
    "analysis.special.probe": "TextProbe TokenProbe probe probe_text",
    "analysis.diff": "Diff diff",
    "analysis.ban.ban_list": "BanList ban",
}
_MODULES = {name: module for module, names in _NAMES.items() for name in names.split()}

if TYPE_CHECKING:
    from vocabdump.analysis.audit.fragments import Fragment as Fragment
    from vocabdump.analysis.audit.fragments import fragments as fragments
    from vocabdump.analysis.audit.reachability import Unreachable as Unreachable
    from vocabdump.analysis.audit.reachability import unreachable as unreachable
    from vocabdump.analysis.audit.summary import Audit as Audit
    from vocabdump.analysis.audit.summary import audit as audit
    from vocabdump.analysis.audit.summary import duplicates as duplicates
    from vocabdump.analysis.ban.ban_list import BanList as BanList
    from vocabdump.analysis.ban.ban_list import ban as ban
    from vocabdump.analysis.decode import Decoded as Decoded
    from vocabdump.analysis.decode import decode as decode
    from vocabdump.analysis.diff import Diff as Diff
    from vocabdump.analysis.diff import diff as diff
    from vocabdump.analysis.encode import encode as encode
    from vocabdump.analysis.search.matches import search as search
    from vocabdump.analysis.select import select as select
    from vocabdump.analysis.special.findings import Finding as Finding
    from vocabdump.analysis.special.probe import TextProbe as TextProbe
    from vocabdump.analysis.special.probe import TokenProbe as TokenProbe
    from vocabdump.analysis.special.probe import probe as probe
    from vocabdump.analysis.special.probe import probe_text as probe_text
    from vocabdump.analysis.special.report import AddedTokenInfo as AddedTokenInfo
    from vocabdump.analysis.special.report import SpecialReport as SpecialReport
    from vocabdump.analysis.special.report import special as special
    from vocabdump.analysis.ungarble import Ungarbled as Ungarbled
    from vocabdump.analysis.ungarble import ungarble as ungarble
    from vocabdump.errors import NoEncoderError as NoEncoderError
    from vocabdump.errors import UnknownIdError as UnknownIdError
    from vocabdump.errors import VocabdumpError as VocabdumpError
    from vocabdump.readers.load import load as load
    from vocabdump.text.spelling import bytes_to_key as bytes_to_key
    from vocabdump.text.spelling import bytes_to_unicode as bytes_to_unicode
    from vocabdump.text.spelling import key_to_bytes as key_to_bytes
    from vocabdump.text.spelling import unicode_to_bytes as unicode_to_bytes
    from vocabdump.vocab import Token as Token
    from vocabdump.vocab import Vocab as Vocab
    from vocabdump.writers.dump import Dumped as Dumped
    from vocabdump.writers.dump import dump as dump
    from vocabdump.writers.page import view as view
else:
    __all__ = sorted(_MODULES)

    def __getattr__(name: str) -> object:
        if name not in _MODULES:
            raise AttributeError(f"module 'vocabdump' has no attribute {name!r}")
        from importlib import import_module

        value = globals()[name] = getattr(import_module(f"vocabdump.{_MODULES[name]}"), name)
        return value

    def __dir__() -> list[str]:
        return [*__all__, "__version__"]
