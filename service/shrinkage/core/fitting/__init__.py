"""From a problem to its population: `fit` is the way in."""
