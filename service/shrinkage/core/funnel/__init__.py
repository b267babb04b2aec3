"""Where a unit's count lies among the counts that a population would give it."""
