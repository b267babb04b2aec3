"""The three plots, each a self-contained <svg> that a page with a strict security policy can inline."""

from shrinkage.analysis.funnel import FunnelResults
from shrinkage.analysis.results import Results

_FRAME = '<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 920 480" role="img"><title>{}</title></svg>'


def funnel_svg(results: FunnelResults) -> str:
    return _FRAME.format("Funnel")


def ranks_svg(results: Results) -> str:
    return _FRAME.format("Ranks")


def shrinkage_svg(results: Results) -> str:
    return _FRAME.format("Shrinkage")
