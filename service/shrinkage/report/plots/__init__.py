"""The three plots, each a self-contained <svg> that a page with a strict security policy can inline."""

from shrinkage.report.plots.funnel import funnel_svg
from shrinkage.report.plots.ranks import ranks_svg
from shrinkage.report.plots.shrinkage import shrinkage_svg

__all__ = ["funnel_svg", "ranks_svg", "shrinkage_svg"]
