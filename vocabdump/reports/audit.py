"""The report of `audit`."""

from vocabdump.analysis.audit.result import Audit
from vocabdump.analysis.reachability import STAGES
from vocabdump.reports.audit_weights import under_trained_lines
from vocabdump.reports.layout import indented, runs, section, shown, spans
from vocabdump.vocab import Vocab

_CLASSES = {
    "cut_start": "starts inside a character",
    "cut_end": "ends inside a character",
    "cut_both": "starts and ends inside one",
    "invalid": "occurs in no valid text",
}
_SCRIPTS = 7
_BAR = 20


def audit_lines(vocab: Vocab, result: Audit) -> list[str]:
    lines = [
        *_size(result),
        *_fragments(result),
        *_bytes(vocab, result),
        *_unreachable(result),
        *_scripts(result),
    ]
    return lines + (
        under_trained_lines(vocab, result.under_trained) if result.under_trained else []
    )


def _size(result: Audit) -> list[str]:
    filler = f" + {result.unused:,} filler" if result.unused else ""
    missing = sum(last - first + 1 for first, last in result.gaps)
    gaps = f"{missing:,} without a token ({spans(result.gaps, most=4)})" if missing else "no gaps"
    embedding = "no config.json gives its size"
    if result.padding_rows is not None:
        rest = f"{result.padding_rows:,} of them padding beyond the highest id"
        embedding = f"{result.embedding_rows:,} rows, " + (
            rest
            if result.padding_rows >= 0
            else f"{-result.padding_rows:,} TOO FEW for the highest id"
        )
    added = f"{result.added:,} added ({result.special:,} special)"
    return [
        *section("Tokens", f"{result.tokens:,} = {result.ordinary:,} ordinary + {added}{filler}"),
        *section(
            "Ids",
            f"up to {result.highest_id}; {gaps}; {result.duplicate_ids:,} repeat the bytes of a "
            "lower id",
        ),
        *section("Embedding", embedding),
    ]


def _fragments(result: Audit) -> list[str]:
    lines = section(
        "Fragments", f"{result.fragments:,} ordinary tokens are not valid UTF-8 on their own"
    )
    if result.fragments:
        single = result.utf8_single_byte
        rows = [["", "1 byte", "longer", ""]]
        rows += [
            [name, f"{single[name]:,}", f"{result.utf8[name] - single[name]:,}", text]
            for name, text in _CLASSES.items()
        ]
        longer = result.fragments_longer_than_one_byte
        rows.append(
            ["all", f"{result.fragments - longer:,}", f"{longer:,}", "--list fragments lists them"]
        )
        lines += indented(rows, (1, 2))
    if not result.shown_as_replacement:
        return lines
    return lines + section(
        "",
        f"decode([id]) shows U+FFFD for {result.shown_as_replacement:,}: these, and "
        f"{result.replacement_character:,} valid with a real U+FFFD",
    )


def _bytes(vocab: Vocab, result: Audit) -> list[str]:
    missing, needed = result.missing_bytes, result.needed_missing_bytes
    if not missing:
        return section("Bytes", "each of the 256 has a token of its own")
    text = (
        f"{len(missing)} of the 256 have no token of their own: {spans(runs(missing), '02X', 16)}. "
    )
    if vocab.spelling != "byte-level" and not vocab.key_spelling.byte_fallback:
        text += (
            "This vocabulary is made of characters, so one that it lacks becomes the unknown token."
        )
    elif needed:
        text += (
            f"Valid text needs {len(needed)} ({spans(runs(needed), '02X', 16)}), and can lose "
            "those silently."
        )
    else:
        text += "None of them occurs in valid text."
    return section("Bytes", text)


def _unreachable(result: Audit) -> list[str]:
    if result.unreachable is None:
        return section("Unreachable", f"not checked: {result.unreachable_not_checked}")
    total = sum(result.unreachable.values())
    lines = section(
        "Unreachable",
        f"{total:,} valid ordinary tokens do not get their own id when their text is encoded",
    )
    if total:
        lines += indented(
            [[cause, f"{count:,}", STAGES[cause]] for cause, count in result.unreachable.items()],
            (1,),
        )
        hit = [
            (name, count, result.scripts[name])
            for name, count in (result.unreachable_by_script or {}).items()
        ]
        hit.sort(key=lambda each: -(each[1] ** 2) / each[2])  # both the number and the share count
        hardest = "; ".join(
            f"{name} {count:,} of {size:,} ({count / size:.0%})" for name, count, size in hit[:4]
        )
        lines += section("", f"Hit hardest: {hardest}.")
        lines += section("", "This tests each token alone; within other text it may still come up.")
    return lines


def _scripts(result: Audit) -> list[str]:
    if not result.scripts:
        return []
    scripts = list(result.scripts.items())
    rows = [
        [
            name,
            f"{count:,}",
            f"{count / result.ordinary:.1%}",
            "#" * round(_BAR * count / scripts[0][1]),
        ]
        for name, count in scripts[:_SCRIPTS]
    ]
    more = f"; {len(scripts)} in all" if len(scripts) > _SCRIPTS else ""
    longest = [
        [name, f"{tokens[0].length:,}", *(shown(token, 17) for token in tokens[:2]), ""][:4]
        for name, tokens in {"overall": result.longest, **result.longest_by_script}.items()
    ]
    return [
        *section("Scripts", f"ordinary tokens that hold each (Common: no letters){more}"),
        *indented(rows, (1, 2)),
        *section("Longest", "the greatest length in bytes, and the two longest tokens"),
        *indented(longest, (1,)),
    ]
