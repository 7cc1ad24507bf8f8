"""N-gram models with back-off, as ARPA files hold them. Nothing here needs torch."""

import os

from wuglab.models.origin import Origin

_ALSO_USED = (".gz", ".lm", ".ilm", ".srilm", ".klm", ".binary", ".txt")


def claims(origin: Origin) -> bool:
    name = origin.name.lower()
    if name.endswith((".arpa", ".arpa.gz")):
        return True
    return name.endswith(_ALSO_USED) and os.path.isfile(origin.path)  # noqa: PTH113 (overlong names)
