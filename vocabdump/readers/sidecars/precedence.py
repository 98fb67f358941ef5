"""Choose the sidecars to follow, as transformers does."""

import re
from collections.abc import Callable

from msgspec import Struct
from msgspec.structs import replace

from vocabdump.arguments import option
from vocabdump.errors import VocabdumpError
from vocabdump.readers.file_vocab import FileVocab
from vocabdump.readers.formats import tokenizer_json
from vocabdump.readers.sidecars import configs
from vocabdump.readers.validation import refuse_stand_ins
from vocabdump.sources import names
from vocabdump.sources.file import AGAIN, File
from vocabdump.text.display import quote
from vocabdump.text.utf8 import loose_bytes
from vocabdump.vocab import Table
from vocabdump.vocab.facts import AddedToken, FileFacts, Json, LeftOut, Origin
from vocabdump.vocab.file_rules import Pieces

Parser = Callable[[File], FileFacts]

_PLACEHOLDER = re.compile(r"(?!<0x)[<\[]\S*[0-9]\|?[>\]]")  # a number in brackets

# These do not change the records, so a broken one is only named and left out.
_MODEL_FILES: dict[str, Parser] = {
    names.MODEL_CONFIG: configs.parse_model_config,
    names.GENERATION_CONFIG: configs.parse_model_config,
    names.CHAT_TEMPLATE: configs.parse_chat_template,
    names.CHAT_TEMPLATE_JSON: configs.parse_tokenizer_config,
}


class Sidecars(Struct):
    accepted: list[FileFacts] = []  # in order of precedence
    left_out: list[LeftOut] = []
    superseded: list[AddedToken] = []  # those of an added_tokens.json that is not followed
    warnings: list[str] = []
    same_tokenizer: FileVocab | None = None  # a tokenizer.json with exactly the same tokens
    other_tokenizer: FileVocab | None = None  # one that has other ids
    config: FileFacts = FileFacts(path="")  # the class and the settings, also with other ids


def choose_sidecars(vocab: FileVocab, files: dict[str, File]) -> Sidecars:
    """Parse the files beside a vocabulary, and sort them into those that count and the others."""
    chooser = _Chooser(vocab, files)
    try:
        chooser.chosen.same_tokenizer = chooser.read_tokenizer_json()
        chooser.chosen.superseded = chooser.read_token_files()
    except VocabdumpError as error:  # these files change the records, so they cannot be left out
        way_out = f"(or pass {option('sidecars', False)}, to read the vocabulary alone)"
        raise VocabdumpError(
            error.problem, f"{error.advice} {way_out}", subject=error.subject
        ) from None
    chooser.read_model_files()
    return replace(chooser.chosen, config=config_of(chooser.parsed))


class _Chooser:
    def __init__(self, vocab: FileVocab, files: dict[str, File]) -> None:
        self.chosen = Sidecars()
        self.parsed: list[FileFacts] = []  # the accepted files, and those of another vocabulary
        self._vocab = vocab
        self._files = files

    def read_tokenizer_json(self) -> FileVocab | None:
        """Read a tokenizer.json beside another format. Return it if it has the same tokens."""
        file = self._files.get(names.TOKENIZER_JSON)
        if file is None or self._vocab.format == tokenizer_json.FORMAT:
            return None
        refuse_stand_ins(file)
        document = tokenizer_json.parse(file)
        if not tokenizer_json.matches(document):
            raise file.error("it contains no vocabulary", AGAIN)
        other = with_renamed_placeholders(tokenizer_json.read(file, document, None), self._files)

        if clash := _first_clash(self._vocab.table, other.table):
            self._contradicts(file, *clash)
            self.chosen.other_tokenizer = other
            return None
        if not self._accept(file, other.facts):
            return None
        # With any other token, its pipeline could emit an id that this vocabulary lacks.
        their_ids = {*other.table.ids, *(token.id for token in other.facts.listings)}
        return other if their_ids == self._known_ids() else None

    def read_token_files(self) -> list[AddedToken]:
        """Read the configs that list tokens. Return those that are listed in vain."""
        self._read(names.TOKENIZER_CONFIG, configs.parse_tokenizer_config)
        # added_tokens_decoder takes the place of the two older files.
        if any("added_tokens_decoder" in facts.settings for facts in self.chosen.accepted):
            return self._superseded()
        self._read(names.SPECIAL_TOKENS_MAP, configs.parse_tokenizer_config)
        self._read(names.ADDED_TOKENS, configs.parse_added_tokens)
        return []

    def read_model_files(self) -> None:
        """Read the model's configs and the chat templates."""
        parsers = dict(_MODEL_FILES)
        for name in sorted(self._files):
            if name.startswith(names.MORE_TEMPLATES + "/"):
                parsers[name] = configs.parse_chat_template
        for name, parser in parsers.items():
            try:
                self._read(name, parser)
            except VocabdumpError as error:
                self._leave_out(self._files[name], error.detail)

    def _superseded(self) -> list[AddedToken]:
        """Read added_tokens.json for `special` to compare, since other loaders still follow it."""
        if names.ADDED_TOKENS not in self._files:
            return []
        try:
            tokens = list(configs.parse_added_tokens(self._files[names.ADDED_TOKENS]).listings)
        except VocabdumpError:
            return []
        known = self._known_ids()
        lost = [token for token in tokens if token.id not in known]
        if lost:
            self.chosen.warnings.append(
                f"{names.ADDED_TOKENS} is not read, as in transformers, because "
                f"{names.TOKENIZER_CONFIG} has added_tokens_decoder; to keep its "
                f"{quote(lost[0].content)}, list that there"
            )
        return tokens

    def _listings(self) -> list[AddedToken]:
        return [
            token
            for facts in [self._vocab.facts, *self.chosen.accepted]
            for token in facts.listings
        ]

    def _known_ids(self) -> set[int]:
        return {*self._vocab.table.ids, *(token.id for token in self._listings())}

    def _read(self, name: str, parser: Parser) -> None:
        if name in self._files:
            self._accept(self._files[name], parser(self._files[name]))

    def _accept(self, file: File, facts: FileFacts) -> bool:
        """Accept a file, unless it gives one of our ids to another token."""
        self.parsed.append(facts)
        table = self._vocab.table
        listed = {token.id: token.content for token in self._listings()}
        for token in facts.listings:
            row = table.row_of(token.id)
            ours = listed.get(token.id, token.content) if row is None else table.keys[row]
            has_same_bytes = row is not None and table.data[row] == loose_bytes(token.content)
            if ours != token.content and not has_same_bytes:
                self._contradicts(file, token.id, token.content, ours)
                return False
        self.chosen.accepted.append(facts)
        self.chosen.warnings += file.warnings
        return True

    def _contradicts(self, file: File, id: int, theirs: str, ours: str) -> None:
        reason = (
            f"it gives id {id} to {quote(theirs)}, not {quote(ours)}, so it belongs to another "
            "vocabulary"
        )
        self._leave_out(file, reason, id)

    def _leave_out(self, file: File, reason: str, id: int | None = None) -> None:
        self.chosen.left_out.append(LeftOut(file.path, reason, id))
        self.chosen.warnings.append(f"{file.path} is ignored: {reason}")


def _first_clash(ours: Table, theirs: Table) -> tuple[int, str, str] | None:
    """Find an id that two tables give to different tokens. Return it with their key, and ours."""
    if (ours.ids, ours.keys) == (theirs.ids, theirs.keys):  # as usual, so no key is looked up
        return None
    for id, key, data in zip(theirs.ids, theirs.keys, theirs.data, strict=True):
        row = ours.row_of(id)
        if row is not None and ours.keys[row] != key and ours.data[row] != data:
            return id, key, ours.keys[row]
    return None


def with_renamed_placeholders(vocab: FileVocab, files: dict[str, File]) -> FileVocab:
    """Give placeholders such as `[UNUSED_TOKEN_7]` the texts that the config has for their ids.

    A config that changes any other token, or repeats one, belongs to another vocabulary.
    """
    table = vocab.table
    texts = _other_texts(table, files.get(names.TOKENIZER_CONFIG))
    ids = {table.ids[row] for row in texts}
    own = [token for token in vocab.facts.listings if token.id in ids]
    are_free = all(token.origin is Origin.PIECE_TYPE for token in own)
    are_placeholders = all(_PLACEHOLDER.fullmatch(table.keys[row]) for row in texts)
    if not (texts and are_free and are_placeholders and set(texts.values()).isdisjoint(table.keys)):
        return vocab
    file_rules = vocab.file_rules
    if isinstance(file_rules, Pieces):
        old_keys = tuple(table.keys[row] for row in texts)
        file_rules = file_rules._replace(renamed=old_keys)
    for row, text in texts.items():
        table.keys[row] = text
        table.data[row] = loose_bytes(text)
    kept = [token for token in vocab.facts.listings if token.id not in ids]
    return vocab._replace(facts=replace(vocab.facts, listings=kept), file_rules=file_rules)


def _other_texts(table: Table, config: File | None) -> dict[int, str]:
    """Map each row for which a config has another text to that text."""
    try:
        listed = configs.parse_tokenizer_config(config).listings if config else []
    except VocabdumpError:  # `choose_sidecars` reports it
        return {}
    texts = {}
    for token in listed:
        row = table.row_of(token.id)
        if row is not None and table.keys[row] != token.content:
            texts[row] = token.content
    return texts


def config_of(files: list[FileFacts]) -> FileFacts:
    """Combine the class and the settings of several files. The earlier file counts."""
    settings: Json = {}
    for file in reversed(files):
        settings |= file.settings
    stating = [file for file in files if file.tokenizer_class]
    stating += [file for file in files if "model_type" in file.settings]
    if not stating:
        return FileFacts(path="", settings=settings)
    return FileFacts(
        path=stating[0].path, settings=settings, tokenizer_class=stating[0].tokenizer_class
    )
