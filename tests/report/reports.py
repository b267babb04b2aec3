"""Makes reports and reads them without a browser."""

import json
import re
from html import unescape

from shrinkage.limits import Limits
from shrinkage.operations import run

HOSTILE = ["<script>alert(1)</script>", "a&b", "&lt;", '"><img src=x onerror=alert(1)>', "</script><!--"]


def answer(request, output="json", operation="estimates"):
    body = run(operation, json.dumps(request).encode(), "", output, Limits()).body
    return json.loads(body) if output == "json" else body.decode()


def report(request):
    return answer(request, "html")


def units(*counts, **fields):
    return [
        {"id": f"u{place}", "successes": successes, "trials": trials, **fields}
        for place, (successes, trials) in enumerate(counts)
    ]


def named(ids):
    """Units with these ids, of which every other one is far below 50%."""
    return [
        {"id": name, "successes": 80 if place % 2 else 10, "trials": 100} for place, name in enumerate(ids)
    ]


def section(html, name):
    return re.search(rf'<section id="{name}">(.*?)</section>', html, re.S)[1]


def words(html):
    """The text that a reader sees, plots aside."""
    return " ".join(unescape(re.sub(r"<svg.*?</svg>|<[^>]*>", "", html, flags=re.S)).split())


def table(html):
    """The rows of the table of units, each keyed by heading."""
    head, body = section(html, "table").split("<tbody>")
    headings = [words(heading) for heading in re.findall(r"<th .*?</th>", head)]
    rows = body.split("</tbody>")[0].split("<tr>")[1:]
    return [dict(zip(headings, map(words, re.split(r"<t[dh][^>]*>", row)[1:]), strict=True)) for row in rows]
