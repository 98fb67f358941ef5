"""Let pickles from earlier releases find the classes that have moved since.

A pickle names each class by its module. When such a module no longer exists, the finder here
answers the import with a stand-in, which looks up each name in its new place.
"""

from importlib import import_module
from importlib.machinery import ModuleSpec
from types import ModuleType

# Each module that is gone, and the ones that have its names now.
_MODULES = {
    "analysis.audit.reachability": ["analysis.reachability"],
    "analysis.audit.summary": ["analysis.audit.result"],
    "analysis.ban.ban_list": ["analysis.ban.result"],
    "analysis.count.counts": ["analysis.count.result"],
    "analysis.decoded": ["analysis.decode.result"],
    "analysis.merge_tree": ["analysis.explain.merge_tree"],
    "analysis.special.report": ["analysis.special.result"],
    "readers.gguf_metadata": ["readers.formats.gguf_metadata"],
    "readers.rules.assumed": ["readers.old_vocab"],
    "readers.rules.gguf": ["readers.old_vocab"],
    "readers.rules.split_option": ["readers.old_vocab"],
    "readers.rules.stated": ["readers.old_vocab"],
    "sources.address": ["sources.hub.address"],
    "vocab.metadata": ["vocab.facts", "readers.old_vocab"],
}


class OldModules:
    """A finder and loader for `sys.meta_path`. It is asked only after Python's own have failed."""

    def find_spec(self, name: str, path: object, target: object = None) -> ModuleSpec | None:
        package, _, inside = name.partition(".")
        if package == "vocabdump" and inside in _MODULES:
            return ModuleSpec(name, self)  # type: ignore[arg-type]
        return None

    def create_module(self, spec: ModuleSpec) -> None:
        """Ask for an ordinary, empty module."""

    def exec_module(self, module: ModuleType) -> None:
        for new_name in _MODULES[module.__name__.removeprefix("vocabdump.")]:
            for name, value in vars(import_module(f"vocabdump.{new_name}")).items():
                vars(module).setdefault(name, value)
