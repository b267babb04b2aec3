"""Other programs that fit the same models. Each is optional."""


class MissingPeer(Exception):
    """The message says how to install it."""
