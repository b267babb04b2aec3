"""The format that an Accept header asks for."""

import re
from collections.abc import Sequence

from shrinkage.schema.formats import MEDIA_TYPES

_QUALITY = re.compile(r";\s*q=(\d?\.\d+|\d)")


def preferred_format(accept: str, offered: Sequence[str]) -> str:
    """The format of the highest quality, then one named outright, then the first offered."""
    qualities = {}
    for entry in accept.lower().split(","):
        quality = _QUALITY.search(entry)
        qualities[entry.partition(";")[0].strip()] = float(quality[1]) if quality else 1.0

    def preference(name: str) -> tuple[float, bool]:
        media_type = MEDIA_TYPES[name]
        patterns = (media_type, f"{media_type.partition('/')[0]}/*", "*/*")
        quality = next((qualities[pattern] for pattern in patterns if pattern in qualities), 0.0)
        return quality, quality > 0 and media_type in qualities

    return max(offered, key=preference)
