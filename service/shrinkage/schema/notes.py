"""What a response says beside its numbers."""

from typing_extensions import TypedDict


class Notice(TypedDict):
    """A warning, in words that a head of department can act on."""

    code: str
    message: str


class SkippedRow(TypedDict):
    """A row of an upload that held data and did not become a unit."""

    row: int
    id: str | None
    reason: str
