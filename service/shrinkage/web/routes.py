"""The routes under /v1. They only move bytes: a worker reads, checks, computes and writes."""

from collections.abc import Sequence

from fastapi import APIRouter, Depends, Request, Response

from shrinkage.errors import InvalidInput
from shrinkage.schema.response import ComparisonsResponse, EstimatesResponse, FunnelResponse
from shrinkage.schema.upload import ColumnsResponse
from shrinkage.schema.validation import show, suggest
from shrinkage.web import openapi
from shrinkage.web.computation import Computation
from shrinkage.web.formats import preferred_format
from shrinkage.web.keys import require_key

_TABLES = ("json", "csv", "xlsx")
_TABLES_OR_REPORT = (*_TABLES, "html")

router = APIRouter(prefix="/v1", dependencies=[Depends(require_key)], tags=["analysis"])


@router.post(
    "/estimates",
    summary="Estimates, weights, rank intervals and flags",
    **openapi.computing(_TABLES_OR_REPORT, EstimatesResponse),
)
async def create_estimates(request: Request) -> Response:
    """Pulls each unit's raw rate towards what is expected of units like it, and further the fewer trials it
    has. `html` is a report in one self-contained file.
    """
    return _compute(request, "estimates", _TABLES_OR_REPORT)


@router.post(
    "/comparisons",
    summary="The three estimators side by side",
    **openapi.computing(_TABLES, ComparisonsResponse),
)
async def create_comparisons(request: Request) -> Response:
    """Shows how much each estimate depends on the method and on the spread between units, and what pooling
    gains over raw rates.
    """
    return _compute(request, "comparisons", _TABLES)


@router.post(
    "/funnel",
    summary="Funnel limits, and each unit's place in them",
    **openapi.computing(_TABLES, FunnelResponse),
)
async def create_funnel(request: Request) -> Response:
    """Judges each raw rate against chance alone, and against the real spread among its peers."""
    return _compute(request, "funnel", _TABLES)


@router.post("/plots/funnel", summary="The funnel plot", **openapi.computing(["svg"]))
async def plot_funnel(request: Request) -> Response:
    """Raw rates against trials, with the funnel's limits, as SVG."""
    return _compute(request, "plots/funnel", ["svg"])


@router.post("/plots/ranks", summary="The plot of ranks", **openapi.computing(["svg"]))
async def plot_ranks(request: Request) -> Response:
    """Each unit's rank with its interval, as SVG."""
    return _compute(request, "plots/ranks", ["svg"])


@router.post("/plots/shrinkage", summary="The plot of shrinkage", **openapi.computing(["svg"]))
async def plot_shrinkage(request: Request) -> Response:
    """How far each raw rate moves to its estimate, as SVG."""
    return _compute(request, "plots/shrinkage", ["svg"])


@router.post(
    "/columns",
    summary="An upload's sheets and column names",
    **openapi.computing(["json"], ColumnsResponse, body=openapi.FILE_BODY),
)
async def list_columns(request: Request) -> Response:
    """For a form that lets people pick the columns of their file."""
    return _compute(request, "columns", ["json"])


@router.get("/examples/college", summary="An example request: a college", **openapi.EXAMPLE)
async def get_college_example(request: Request) -> Response:
    """Simulated pass rates of a college's sections, ready to post."""
    return Computation(request, "examples/college", "json")


@router.get("/examples/clinics", summary="An example request: clinics", **openapi.EXAMPLE)
async def get_clinics_example(request: Request) -> Response:
    """Simulated outcomes of clinics, ready to post."""
    return Computation(request, "examples/clinics", "json")


def _compute(request: Request, operation: str, offered: Sequence[str]) -> Response:
    for name, value in request.query_params.multi_items():
        # To ignore ?threshold=0.6 would be to answer another question than the one asked.
        if name != "format":
            raise InvalidInput.at(
                "query", f"The URL takes only format, not {show(name)}. Put options in the body."
            )
        if value not in offered:
            raise InvalidInput.at(
                name, f"There is no format {show(value)} here. {suggest(value, list(offered))}"
            )
    output = request.query_params.get("format") or preferred_format(
        request.headers.get("accept", ""), offered
    )
    return Computation(request, operation, output)
