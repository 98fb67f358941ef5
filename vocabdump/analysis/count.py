"""Where a pickled `Counts` of version 1 looks for its class."""

from vocabdump.analysis.count.result import Counts

__all__ = ["Counts"]
