"""The command line: each command with its options and its report."""

from vocabdump.cli.main import run

__all__ = ["run"]
