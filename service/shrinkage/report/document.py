"""The report: one HTML file that needs nothing else."""

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from shrinkage.analysis.funnel import FunnelResults
from shrinkage.report import display
from shrinkage.report.columns import table_columns
from shrinkage.report.flags import find_flags
from shrinkage.report.overview import beyond_luck, overview_of
from shrinkage.report.plots import funnel_svg, ranks_svg, shrinkage_svg
from shrinkage.report.plots.svg import visible
from shrinkage.report.policy import REPORT_POLICY, SCRIPT, STYLE
from shrinkage.report.rows import WRITTEN_ROWS, further_rows, written_rows


def _finalize(value: object) -> object:
    """Escaping leaves control characters as they are."""
    return visible(value) if type(value) is str else value


_templates = Environment(
    loader=PackageLoader("shrinkage.report"),
    autoescape=True,
    finalize=_finalize,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    auto_reload=False,
)
_templates.filters.update(
    about=display.about,
    count=display.count,
    rate=display.rate,
    setting=display.setting,
    figure=display.figure,
)


def write_report(funnel: FunnelResults) -> bytes:
    results = funnel.estimates
    decimals = display.rate_decimals(results.units)
    columns = table_columns(funnel, decimals)
    pieces = _templates.get_template("report.html").generate(
        policy=REPORT_POLICY,
        style=Markup(STYLE),
        script=Markup(SCRIPT),
        options=results.options,
        dataset=results.dataset,
        fits=results.fits,
        warnings=funnel.warnings,
        decimals=decimals,
        side=display.bad_side(results.options),
        overview=overview_of(results),
        flags=find_flags(results),
        funnel=funnel,
        beyond_luck=beyond_luck(funnel),
        plots={
            "funnel": Markup(funnel_svg(funnel)),
            "ranks": Markup(ranks_svg(results)),
            "shrinkage": Markup(shrinkage_svg(results)),
        },
        columns=columns,
        rows=written_rows(columns),
        most_rows=WRITTEN_ROWS,
        further_rows=further_rows(columns),
    )
    # Piece by piece, because one dash in a joined string would double the memory of all of it.
    return b"".join(piece.encode() for piece in pieces)
