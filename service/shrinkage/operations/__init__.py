"""Each POST as one function from bytes to bytes, shared by the route, the worker and the command."""

from shrinkage.operations.dispatch import Reply, run

__all__ = ["Reply", "run"]
