"""Turn noisy rates into fair ones."""
