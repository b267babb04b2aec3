"""shrinkage estimate: from a file to a table or another file, here or through a service."""

import os
import sys
from collections.abc import Iterable, Mapping
from pathlib import Path

import msgspec
from pydantic import ValidationError

from shrinkage.cli.request import request_body
from shrinkage.cli.table import format_notes, format_table, printable
from shrinkage.errors import Refusal
from shrinkage.limits import Limits
from shrinkage.schema.bodies import Body

FORMATS = ("json", "csv", "xlsx", "html")

_FAULTS_SHOWN = 10
_Answer = tuple[bytes, Mapping[str, str]]


class CommandError(Exception):
    def __init__(self, detail: str, faults: Iterable[str] = ()) -> None:
        others = [fault for fault in faults if fault not in detail][:_FAULTS_SHOWN]
        super().__init__("\n  ".join(map(printable, [detail, *others])))


def estimate(
    file: str, fields: dict[str, list[str]], *, url: str | None, output: str | None, format: str | None
) -> None:
    format = _output_format(file, output, format)
    try:
        body = request_body(file, fields)
        content, headers = _ask(body, format or "json", url)
        if output:
            Path(output).write_bytes(content)
        elif format:
            sys.stdout.buffer.write(content)
        else:
            response = msgspec.json.decode(content)
            sys.stdout.buffer.write(format_table(response).encode(sys.stdout.encoding, "replace"))
        sys.stdout.flush()

        warned = headers.get("Shrinkage-Warnings")
        if not format:
            sys.stderr.write(format_notes(response["skipped"], response["warnings"]))
        elif warned and format == "csv":  # the one format that has no place for their text
            sys.stderr.write(format_notes([], msgspec.json.decode(_ask(body, "json", url)[0])["warnings"]))
        elif warned:
            print(f"Read the warnings in {output or 'the output'}: {warned}.", file=sys.stderr)
    except Refusal as refusal:
        raise CommandError(refusal.detail, (fault.message for fault in refusal.faults)) from None
    except BrokenPipeError:
        raise
    except OSError as error:
        raise CommandError(f"{error.filename or output}: {error.strerror}.") from None


def _output_format(file: str, output: str | None, stated: str | None) -> str | None:
    """None is the table."""
    if not output:
        if stated == "xlsx" and sys.stdout.isatty():
            raise CommandError("A workbook cannot be shown in a terminal. Add --output results.xlsx.")
        return stated
    if os.path.exists(output) and os.path.exists(file) and os.path.samefile(file, output):
        raise CommandError(f"The results would overwrite {file}. Give --output another name.")
    format = stated or Path(output).suffix.lower().removeprefix(".")
    if format not in FORMATS:
        raise CommandError(f"The name {output} does not say a format. End it in .{', .'.join(FORMATS)}.")
    return format


def _ask(body: Body, format: str, url: str | None) -> _Answer:
    return _ask_service(body, format, url) if url else _compute(body, format)


def _compute(body: Body, format: str) -> _Answer:
    # As in the service's workers: more threads only take time to start, and could change the last digits.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    from shrinkage.operations import run

    reply = run("estimates", *body, format, _limits())
    return reply.body, reply.headers


def _limits() -> Limits:
    if not any(name.upper().startswith("SHRINKAGE_MAX_") for name in os.environ):
        return Limits()  # loading the settings' library would take longer than most analyses
    from shrinkage.web.settings import Settings

    try:
        return Settings().limits
    except ValidationError as error:
        name = f"SHRINKAGE_{error.errors()[0]['loc'][0]}".upper()
        raise CommandError(f"{name}: {error.errors()[0]['msg']}.") from None


def _ask_service(body: Body, format: str, url: str) -> _Answer:
    import httpx

    from shrinkage.client import Client, ServiceError

    try:
        with Client(url, api_key=os.environ.get("SHRINKAGE_API_KEY")) as client:
            response = client.post("estimates", body, format)
    except ServiceError as error:
        fix = " Put the key in SHRINKAGE_API_KEY." if error.status == httpx.codes.UNAUTHORIZED else ""
        raise CommandError(error.detail + fix, (item.message for item in error.errors)) from None
    except (httpx.HTTPError, httpx.InvalidURL) as error:
        raise CommandError(
            f"No answer from {url}: {error}. Check --url, or leave it out to compute here."
        ) from None
    if format != "html" and "text/html" in response.headers.get("Content-Type", ""):
        raise CommandError(f"{url} answered with a web page, such as a sign-in form. Check --url.")
    return response.content, response.headers
