"""Each unit's place in the funnel, by two yardsticks: chance alone, and chance with the real spread."""

from shrinkage.analysis.funnel.results import ZONES, FunnelResults, funnel

__all__ = ["ZONES", "FunnelResults", "funnel"]
