"""Rank intervals and tail probabilities, without random numbers."""
