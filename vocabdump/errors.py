"""The errors that a user can cause. Each message names the thing, the cause and the next step."""


class VocabdumpError(Exception):
    """Bad input or usage.

    The message is "subject: problem; advice". Code that needs one part reads that attribute.

    >>> vocabdump.load("./no-such-model")
    Traceback (most recent call last):
    vocabdump.errors.VocabdumpError: ./no-such-model: no such file or folder; check the path
    """

    def __init__(self, problem: str = "", advice: str = "", *, subject: str = "") -> None:
        self.subject = subject
        self.problem = problem
        self.advice = advice
        super().__init__(f"{subject}: {self.detail}" if subject else self.detail)

    @property
    def detail(self) -> str:
        """The message without its subject."""
        return f"{self.problem}; {self.advice}" if self.advice else self.problem

    @property
    def summary(self) -> str:
        """The message without its advice."""
        return f"{self.subject}: {self.problem}" if self.subject else self.problem


class UnknownIdError(VocabdumpError, KeyError):
    """The vocabulary has no token with this id.

    >>> vocab[-1]  # doctest: +ELLIPSIS
    Traceback (most recent call last):
    vocabdump.errors.UnknownIdError: samples/tiny has no id -1 (its ids run from 0 to 464); ...
    """

    def __str__(self) -> str:
        return Exception.__str__(self)  # KeyError would show the message in quotes


class NoEncoderError(VocabdumpError):
    """The source has no rules that can be run.

    >>> issubclass(vocabdump.NoEncoderError, vocabdump.VocabdumpError)
    True
    """


class BrokenTokenizerError(NoEncoderError):
    """The model's own engine cannot run it either."""


class UnusableMergesError(BrokenTokenizerError):
    """The file that should give the merges has none, or wrong ones."""


class ArgumentTypeError(VocabdumpError, TypeError):
    """A public call got an argument of the wrong type."""


def did_you_mean(word: str, choices: list[str]) -> str:
    """List the choices that are nearest to a mistyped word, as a phrase for a message."""
    import difflib

    by_folded = {choice.casefold(): choice for choice in choices}
    nearest = difflib.get_close_matches(word.casefold(), by_folded, n=3, cutoff=0)
    return "nearest: " + ", ".join(by_folded[name] for name in nearest)
