"""The HTTP contract, written once."""
