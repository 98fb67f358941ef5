"""Choose the sidecars to follow as transformers does, and parse each into what it says."""

import re
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

from msgspec.structs import replace

from vocabdump.arguments import option
from vocabdump.errors import VocabdumpError
from vocabdump.readers.draft import Draft, Listed
from vocabdump.readers.formats import tokenizer_json
from vocabdump.readers.validation import (
    check_id,
    check_one_key_per_id,
    parse_settings,
    refuse_stand_ins,
    typed,
)
from vocabdump.sources import names
from vocabdump.sources.file import AGAIN, File
from vocabdump.sources.names import CHAT_TEMPLATE
from vocabdump.text.display import quote
from vocabdump.text.utf8 import loose_bytes
from vocabdump.vocab.facts import (
    MAIN_ROLES,
    MATCH_FLAGS,
    AddedToken,
    ChatTemplate,
    ConfigId,
    FileFacts,
    Json,
    LeftOut,
    Origin,
    Role,
)
from vocabdump.vocab.file_rules import Pieces

Parser = Callable[[File], FileFacts]

_PLACEHOLDER = re.compile(r"(?!<0x)[<\[]\S*[0-9]\|?[>\]]")  # a number in brackets
_LISTS = ("extra_special_tokens", "additional_special_tokens", "model_specific_special_tokens")
# The settings that the readers and the rules look at.
_KEPT = (
    "add_eos_token",
    "add_prefix_space",
    "added_tokens_decoder",
    "do_lower_case",
    "extra_ids",
    "extra_special_tokens",
    "keep_accents",
    "language_codes",
    "legacy",
    "legacy_behaviour",
    "separate_vocabs",
    "split_special_tokens",
    "src_lang",
    "strip_accents",
    "tokenize_chinese_chars",
    "word_delimiter_token",
    *(f"{role}_token" for role in MAIN_ROLES),  # null switches the class's default off
)
# The parts of a multimodal config that use the text vocabulary. Other parts may have their own.
_TEXT_CONFIGS = ("text_config", "llm_config", "language_config", "thinker_config", "decoder")


def _parse_tokenizer_config(file: File) -> FileFacts:
    """Parse tokenizer_config.json, or one of the files that have a part of it."""
    settings = parse_settings(file)
    tokenizer_class = settings.get("tokenizer_class")
    adds_bos = settings.get("add_bos_token")
    return FileFacts(
        path=file.path,
        roles=_roles(file, settings),
        listings=_added_tokens_decoder(file, settings),
        templates=_templates(file, settings.get("chat_template")),
        settings={key: settings[key] for key in _KEPT if key in settings},
        tokenizer_class=tokenizer_class if isinstance(tokenizer_class, str) else None,
        adds_bos=adds_bos if isinstance(adds_bos, bool) else None,
    )


def _parse_chat_template(file: File) -> FileFacts:
    """Read a .jinja file."""
    refuse_stand_ins(file, may_be_html=True)
    # transformers reads it in text mode, and keeps a byte order mark as part of the template.
    mark = "\ufeff" if file.encoding == "utf-8-sig" else ""
    text = mark + file.text().replace("\r\n", "\n")
    name = "default" if file.name == CHAT_TEMPLATE else file.name.removesuffix(".jinja")
    return FileFacts(path=file.path, templates=[ChatTemplate(file.name, text, name)])


def _parse_model_config(file: File) -> FileFacts:
    """Parse config.json or generation_config.json: the embedding's size, and every token id."""
    settings: Json = {}
    config_ids: list[ConfigId] = []
    embedding_rows = None
    suppressed = None
    config = parse_settings(file)
    tokenizer_class = config.get("tokenizer_class")
    for prefix, section in _text_sections(config):
        if isinstance(section.get("model_type"), str):
            settings.setdefault("model_type", section["model_type"])
        if isinstance(section.get("suppress_tokens"), list):
            suppressed = [id for id in section["suppress_tokens"] if type(id) is int and id >= 0]
        if type(section.get("unpadded_vocab_size")) is int:
            settings["unpadded_vocab_size"] = section["unpadded_vocab_size"]
        if "ForCTC" in str(section.get("architectures")):
            settings["ctc"] = True
        # The text model's own config comes later, and wins.
        keys = [key for key in ("vocab_size", "padded_vocab_size") if section.get(key) is not None]
        rows = max((_whole_number(file, key, section[key]) for key in keys), default=0)
        embedding_rows = rows or embedding_rows
        has_stop = any(entry.is_stop for entry in config_ids)  # the outer config wins
        config_ids += _token_ids(file, prefix, section, None if has_stop else "eos_token_id")
    return FileFacts(
        path=file.path,
        settings=settings,
        config_ids=config_ids,
        embedding_rows=embedding_rows,
        suppress_tokens=suppressed,
        tokenizer_class=tokenizer_class if isinstance(tokenizer_class, str) else None,
    )


# These do not change the records, so a broken one is only named and left out.
_MODEL_FILES: dict[str, Parser] = {
    names.MODEL_CONFIG: _parse_model_config,
    names.GENERATION_CONFIG: _parse_model_config,
    names.CHAT_TEMPLATE: _parse_chat_template,
    names.CHAT_TEMPLATE_JSON: _parse_tokenizer_config,
}


class Sidecars(NamedTuple):
    accepted: list[FileFacts]  # in order of precedence
    left_out: list[LeftOut]
    superseded: list[AddedToken]  # those of an added_tokens.json that is not followed
    warnings: list[str]
    same_tokenizer: Draft | None  # a tokenizer.json that has exactly the vocabulary's tokens
    other_tokenizer: Draft | None  # one that has other ids
    config: FileFacts  # the class and the settings, also of a file that has other ids


def choose_sidecars(draft: Draft, files: dict[str, File]) -> Sidecars:
    """Parse the files beside a vocabulary, and sort them into those that count and the others."""
    chooser = _Chooser(draft, files)
    try:
        same_tokenizer = chooser.read_tokenizer_json()
        superseded = chooser.read_token_files()
    except VocabdumpError as error:  # these files change the records, so they cannot be left out
        way_out = f"(or pass {option('sidecars', False)}, to read the vocabulary alone)"
        raise VocabdumpError(
            error.problem, f"{error.advice} {way_out}", subject=error.subject
        ) from None
    chooser.read_model_files()
    return Sidecars(
        chooser.accepted,
        chooser.left_out,
        superseded,
        chooser.warnings,
        same_tokenizer,
        chooser.other_tokenizer,
        config_of(chooser.parsed),
    )


def with_renamed_placeholders(draft: Draft, files: dict[str, File]) -> Draft:
    """Give placeholders such as `[UNUSED_TOKEN_7]` the texts that the config has for their ids.

    A config that changes any other token, or repeats one, belongs to another vocabulary.
    """
    try:
        config = files.get(names.TOKENIZER_CONFIG)
        listed = _added_tokens_decoder(config, parse_settings(config)) if config else []
    except VocabdumpError:  # `choose_sidecars` reports it
        return draft
    table = draft.table
    texts = {}  # by row
    for token in listed:
        row = table.row_of(token.id)
        if row is not None and table.keys[row] != token.content:
            texts[row] = token.content
    ids = {table.ids[row] for row in texts}
    own = [token for token in draft.facts.listings if token.id in ids]
    are_free = all(token.origin is Origin.PIECE_TYPE for token in own)
    are_placeholders = all(_PLACEHOLDER.fullmatch(table.keys[row]) for row in texts)
    if not (texts and are_free and are_placeholders and set(texts.values()).isdisjoint(table.keys)):
        return draft
    file_rules = draft.file_rules
    if isinstance(file_rules, Pieces):
        old_keys = tuple(table.keys[row] for row in texts)
        file_rules = file_rules._replace(renamed=old_keys)
    for row, text in texts.items():
        table.keys[row] = text
        table.data[row] = loose_bytes(text)
    kept = [token for token in draft.facts.listings if token.id not in ids]
    return draft._replace(facts=replace(draft.facts, listings=kept), file_rules=file_rules)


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


class _Chooser:
    def __init__(self, draft: Draft, files: dict[str, File]) -> None:
        self.accepted: list[FileFacts] = []
        self.parsed: list[FileFacts] = []  # those, and the ones of another vocabulary
        self.other_tokenizer: Draft | None = None
        self.left_out: list[LeftOut] = []
        self.warnings: list[str] = []
        self._draft = draft
        self._files = files

    def read_tokenizer_json(self) -> Draft | None:
        """Read a tokenizer.json beside another format. Return it if it has the same tokens."""
        file = self._files.get(names.TOKENIZER_JSON)
        if file is None or self._draft.format == tokenizer_json.FORMAT:
            return None
        refuse_stand_ins(file)
        document = tokenizer_json.parse(file)
        if not tokenizer_json.matches(document):
            raise file.error("it contains no vocabulary", AGAIN)
        other = with_renamed_placeholders(tokenizer_json.read(file, document, None), self._files)

        ours = self._draft.table
        for id, key, data in zip(other.table.ids, other.table.keys, other.table.data, strict=True):
            row = ours.row_of(id)
            if row is not None and ours.keys[row] != key and ours.data[row] != data:
                self._contradicts(file, id, key, ours.keys[row])
                self.other_tokenizer = other
                return None
        if not self._accept(file, other.facts):
            return None
        # With any other token, its pipeline could emit an id that this vocabulary lacks.
        their_ids = {*other.table.ids, *(token.id for token in other.facts.listings)}
        return other if their_ids == self._known_ids() else None

    def read_token_files(self) -> list[AddedToken]:
        """Read the configs that list tokens. Return those that are listed in vain."""
        self._read(names.TOKENIZER_CONFIG, _parse_tokenizer_config)
        # added_tokens_decoder takes the place of the two older files.
        if any("added_tokens_decoder" in facts.settings for facts in self.accepted):
            return self._superseded()
        self._read(names.SPECIAL_TOKENS_MAP, _parse_tokenizer_config)
        self._read(names.ADDED_TOKENS, _parse_added_tokens)
        return []

    def read_model_files(self) -> None:
        """Read the model's configs and the chat templates."""
        parsers = dict(_MODEL_FILES)
        for name in sorted(self._files):
            if name.startswith(names.MORE_TEMPLATES + "/"):
                parsers[name] = _parse_chat_template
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
            tokens = list(_parse_added_tokens(self._files[names.ADDED_TOKENS]).listings)
        except VocabdumpError:
            return []
        known = self._known_ids()
        lost = [token for token in tokens if token.id not in known]
        if lost:
            self.warnings.append(
                f"{names.ADDED_TOKENS} is not read, as in transformers, because "
                f"{names.TOKENIZER_CONFIG} has added_tokens_decoder; to keep its "
                f"{quote(lost[0].content)}, list that there"
            )
        return tokens

    def _listings(self) -> list[AddedToken]:
        return [token for facts in [self._draft.facts, *self.accepted] for token in facts.listings]

    def _known_ids(self) -> set[int]:
        return {*self._draft.table.ids, *(token.id for token in self._listings())}

    def _read(self, name: str, parser: Parser) -> None:
        if name in self._files:
            self._accept(self._files[name], parser(self._files[name]))

    def _accept(self, file: File, facts: FileFacts) -> bool:
        """Accept a file, unless it gives one of our ids to another token."""
        self.parsed.append(facts)
        table = self._draft.table
        listed = {token.id: token.content for token in self._listings()}
        for token in facts.listings:
            row = table.row_of(token.id)
            ours = listed.get(token.id, token.content) if row is None else table.keys[row]
            has_same_bytes = row is not None and table.data[row] == loose_bytes(token.content)
            if ours != token.content and not has_same_bytes:
                self._contradicts(file, token.id, token.content, ours)
                return False
        self.accepted.append(facts)
        self.warnings += file.warnings
        return True

    def _contradicts(self, file: File, id: int, theirs: str, ours: str) -> None:
        reason = (
            f"it gives id {id} to {quote(theirs)}, not {quote(ours)}, so it belongs to another "
            "vocabulary"
        )
        self._leave_out(file, reason, id)

    def _leave_out(self, file: File, reason: str, id: int | None = None) -> None:
        self.left_out.append(LeftOut(file.path, reason, id))
        self.warnings.append(f"{file.path} is ignored: {reason}")


def _added_tokens_decoder(file: File, settings: Json) -> list[AddedToken]:
    name = "added_tokens_decoder"
    tokens = []
    for key, entry in typed(file, settings.get(name) or {}, dict[str, Any], name).items():
        is_number = key.isascii() and key.isdigit() and len(key) < 20
        listed = typed(file, entry, Listed, f"{name} {key}")
        tokens.append(
            listed.as_added(file, int(key) if is_number else key, Origin.TOKENIZER_CONFIG)
        )
    check_one_key_per_id(file, tokens)
    return tokens


def _templates(file: File, stored: object) -> list[ChatTemplate]:
    """Read `chat_template`: one template, a dict by name, or a list of named ones."""
    if isinstance(stored, dict):
        by_name = stored
    elif isinstance(stored, list):
        by_name = {}
        for place, item in enumerate(stored):
            entry = item if isinstance(item, dict) else {"template": item}
            by_name[str(entry.get("name", place))] = entry.get("template")
    else:
        by_name = {"default": stored}
    default_first = sorted(by_name, key=lambda name: name != "default")
    return [
        ChatTemplate(file.name, by_name[name], name)
        for name in default_first
        if isinstance(by_name[name], str)
    ]


def _roles(file: File, settings: Json) -> list[Role]:
    roles = []
    for key, value in _role_entries(file, settings):
        name = key.removesuffix("_token")
        content = value.get("content") if isinstance(value, dict) else value
        if isinstance(content, str):
            if content:
                roles.append(Role(name, content, file.name, flags=_flags(value)))
        elif value is not None and name in (*MAIN_ROLES, "listed"):
            where = "a special-token list" if name == "listed" else f'"{key}"'
            raise file.error(
                f"{where} contains {repr(value)[:40]}, not a token's text",
                f"correct it, or {AGAIN}",
            )
    return roles


def _flags(entry: object) -> tuple[str, ...]:
    """List the flags that are set in a role which is given as an object."""
    if not isinstance(entry, dict):
        return ()
    return tuple(flag for flag in MATCH_FLAGS if entry.get(flag) is True)


def _role_entries(file: File, settings: Json) -> list[tuple[str, Any]]:
    """List the `*_token` settings, and the entries of the special-token lists."""
    entries = [(key, value) for key, value in settings.items() if key.endswith("_token")]
    for key in _LISTS:
        values = settings.get(key) or []
        if isinstance(values, dict):
            entries += values.items()
        elif isinstance(values, list):
            entries += [("listed", value) for value in values]
        else:
            raise file.error(f'"{key}" is neither a list nor an object', f"correct it, or {AGAIN}")
    return entries


def _parse_added_tokens(file: File) -> FileFacts:
    """Parse added_tokens.json, which states no flags."""
    tokens = [
        AddedToken(check_id(file, id, content), content, None, Origin.ADDED_TOKENS_JSON, file.name)
        for content, id in parse_settings(file).items()
    ]
    check_one_key_per_id(file, tokens)
    return FileFacts(path=file.path, listings=tokens)


def _text_sections(config: Json) -> list[tuple[str, Json]]:
    """List a config and the text configs inside it, outermost first, each with its key's prefix."""
    sections = [("", config)]
    for prefix, section in sections:  # the list grows as nested configs are found
        for key, value in section.items():
            if key in _TEXT_CONFIGS and isinstance(value, dict):
                sections.append((f"{prefix}{key}.", value))
    return sections


def _token_ids(file: File, prefix: str, section: Json, stop_key: str | None) -> Iterator[ConfigId]:
    for key, value in section.items():
        if value is None or not key.endswith(("_token_id", "_token_index")):
            continue
        values = value if isinstance(value, list) else [value]
        for each in values:
            id = _whole_number(file, key, each)
            if id >= 0:
                yield ConfigId(file.name, prefix + key, id, is_stop=key == stop_key)


def base_model(file: File) -> str | None:
    """Return the base model that an adapter_config.json names."""
    name = parse_settings(file).get("base_model_name_or_path")
    return name if isinstance(name, str) and name else None


def _whole_number(file: File, key: str, value: object) -> int:
    if type(value) is not int or abs(value) >= 2**63:
        raise file.error(f'"{key}" contains {repr(value)[:40]}', "write a whole number")
    return value
