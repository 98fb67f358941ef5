"""The errors that a user can cause. Each message names the thing, the cause and the next step."""


class VocabdumpError(Exception):
    """Bad input or usage."""


class UnknownIdError(VocabdumpError, KeyError):
    """The vocabulary has no token with this id."""

    def __str__(self) -> str:
        return Exception.__str__(self)  # KeyError would show the message in quotes


class NoEncoderError(VocabdumpError):
    """The source has no tokenizer pipeline that can be run."""


def did_you_mean(word: str, choices: list[str]) -> str:
    """The choices nearest to a mistyped word, as a phrase for a message."""
    import difflib

    by_folded = {choice.casefold(): choice for choice in choices}
    nearest = difflib.get_close_matches(word.casefold(), by_folded, n=3, cutoff=0)
    return "nearest: " + ", ".join(by_folded[name] for name in nearest)


def check_choice(what: str, value: str, choices: tuple[str, ...]) -> None:
    if value not in choices:
        raise VocabdumpError(f"unknown {what} {value!r}; choose from {', '.join(choices)}")
