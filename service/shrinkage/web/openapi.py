"""What OpenAPI says of the bodies, which FastAPI never sees, and of the errors and headers."""

from collections.abc import Sequence
from typing import Any

from fastapi import FastAPI, Response
from pydantic import BaseModel
from pydantic.json_schema import models_json_schema

from shrinkage.schema.formats import MEDIA_TYPES
from shrinkage.schema.problem import Problem
from shrinkage.schema.request import EstimatesRequest
from shrinkage.schema.response import ComparisonsResponse, EstimatesResponse, FunnelResponse
from shrinkage.schema.upload import ColumnsForm, ColumnsResponse, UploadForm
from shrinkage.web.problems import PROBLEM_MEDIA_TYPE

DESCRIPTION = """\
Turns noisy rates into fair ones. Send counts of successes and trials for each unit, such as a course
section or a clinic, and get estimates that allow for chance, with intervals for rates and for ranks.

Every computing endpoint takes the same request: JSON, or a spreadsheet as a multipart upload. Nothing is
stored, and the same request always gives the same bytes, so any request can safely be sent again.
"""

TAGS = [
    {"name": "analysis", "description": "Estimates, comparisons, funnels and plots."},
    {"name": "monitoring", "description": "Probes and metrics. They never need a key."},
]

HEADERS = {
    "X-Request-ID": "Finds this request in the service's log.",
    "Server-Timing": "Milliseconds spent in `read`, `fit`, `summarise` and `write`.",
    "Shrinkage-Warnings": "The codes of the warnings, separated by commas, if there are any.",
    "Content-Disposition": "A file name, for the formats that are downloads.",
    "Retry-After": "How many seconds to wait before sending the request again.",
}

_STATUSES = {
    400: "The body cannot be read.",
    401: "The service has API keys, and the request has none of them.",
    413: "The request is past a size limit, which the message names.",
    422: "The request can be read, but is invalid.",
    503: "The service is busy, or a worker was lost. Send the same request again.",
    504: "The request was not answered within the deadline.",
}

_MODELS = (
    EstimatesRequest,
    UploadForm,
    ColumnsForm,
    EstimatesResponse,
    ComparisonsResponse,
    FunnelResponse,
    ColumnsResponse,
    Problem,
)
_REFERENCE = "#/components/schemas/{model}"


class DocumentedApp(FastAPI):
    def openapi(self) -> dict[str, Any]:
        if self.openapi_schema:
            return self.openapi_schema
        spec = super().openapi()
        _, schemas = models_json_schema([(model, "validation") for model in _MODELS], ref_template=_REFERENCE)
        components = spec["components"]
        components["schemas"] = dict(sorted((components["schemas"] | schemas["$defs"]).items()))
        components["securitySchemes"] = {
            "apiKey": {"type": "http", "scheme": "bearer", "description": "Only if the service has keys set."}
        }
        for path, methods in spec["paths"].items():
            for operation in methods.values():
                operation["security"] = [{"apiKey": []}, {}] if path.startswith("/v1/") else []
        return spec


def _content(model: type[BaseModel]) -> dict[str, Any]:
    return {"schema": {"$ref": _REFERENCE.format(model=model.__name__)}}


def _headers(*names: str) -> dict[str, Any]:
    return {name: {"description": HEADERS[name], "schema": {"type": "string"}} for name in names}


def problems(*statuses: int) -> dict[int | str, dict[str, Any]]:
    return {
        status: {
            "description": _STATUSES[status],
            "content": {PROBLEM_MEDIA_TYPE: _content(Problem)},
            "headers": _headers("X-Request-ID", *(["Retry-After"] if status == 503 else [])),
        }
        for status in statuses
    }


FILE_BODY = {"multipart/form-data": _content(ColumnsForm)}
_UNITS_BODY = {"application/json": _content(EstimatesRequest), "multipart/form-data": _content(UploadForm)}

EXAMPLE: dict[str, Any] = {
    "response_class": Response,
    "responses": {
        200: {
            "description": "The request body.",
            "content": {"application/json": _content(EstimatesRequest)},
        },
        **problems(401, 503, 504),
    },
}


def computing(
    formats: Sequence[str], json: type[BaseModel] | None = None, body: dict[str, Any] = _UNITS_BODY
) -> dict[str, Any]:
    """The arguments that describe a computing route to FastAPI."""
    content = {MEDIA_TYPES[name]: {"schema": {"type": "string"}} for name in formats}
    if json:
        content[MEDIA_TYPES["json"]] = _content(json)
    if "xlsx" in formats:
        content[MEDIA_TYPES["xlsx"]]["schema"]["format"] = "binary"
    headers = _headers("X-Request-ID", "Server-Timing", "Shrinkage-Warnings", "Content-Disposition")
    extra: dict[str, Any] = {"requestBody": {"required": True, "content": body}}
    if len(formats) > 1:
        extra["parameters"] = [
            {
                "name": "format",
                "in": "query",
                "description": f"Default: what the `Accept` header prefers, or else `{formats[0]}`.",
                "schema": {"type": "string", "enum": list(formats)},
            }
        ]
    return {
        "response_class": Response,
        "responses": {
            200: {"description": "The results.", "content": content, "headers": headers},
            **problems(400, 401, 413, 422, 503, 504),
        },
        "openapi_extra": extra,
    }
