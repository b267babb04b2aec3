"""From a request's units and options to its results."""
