"""Turn noisy rates into fair ones."""

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from shrinkage.client import Client, ServiceError

__all__ = ["Client", "ServiceError"]


def __getattr__(name: str) -> Any:
    """The client is loaded on first use, since the command and the workers start sooner without httpx."""
    if name not in __all__:
        raise AttributeError(f"module 'shrinkage' has no attribute {name!r}")
    from shrinkage import client

    return getattr(client, name)
