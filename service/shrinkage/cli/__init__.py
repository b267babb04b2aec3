"""The shrinkage command."""

from shrinkage.cli.arguments import main

__all__ = ["main"]
