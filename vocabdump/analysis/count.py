"""Where a pickled `Counts` of versions 1 to 3 looks for its class. The code is in tools/count/."""

import sys

from vocabdump import Counts as Counts

sys.modules[f"{__name__}.counts"] = sys.modules[f"{__name__}.result"] = sys.modules[__name__]
