import subprocess
import sys
from datetime import UTC, datetime, timedelta
from email.utils import format_datetime
from io import BytesIO, StringIO

import httpx
import numpy as np
import pytest

from shrinkage import Client, ServiceError
from shrinkage.schema.bodies import FileKeywords, Keywords
from shrinkage.schema.upload import FileFields, UploadForm
from tests.tables.support import ROWS, UNITS

SENT = [{"id": name, "successes": np.int64(successes), "trials": trials} for name, successes, trials in UNITS]
BUSY = {"type": "about:blank", "title": "Busy", "status": 503, "detail": "All are busy.", "errors": []}


@pytest.fixture(scope="module")
def api(server_url):
    with Client(server_url, trust_env=False) as client:
        yield client


@pytest.fixture
def waits(monkeypatch):
    waited = []
    monkeypatch.setattr("shrinkage.client.time.sleep", waited.append)
    return waited


def answering(*responses, **options):
    """A client whose service gives these responses in turn, and the requests that it got."""
    requests = []

    def respond(request):
        requests.append(request)
        return responses[min(len(requests), len(responses)) - 1]

    return Client("http://127.0.0.1/prefix", transport=httpx.MockTransport(respond), **options), requests


def busy(retry_after):
    return httpx.Response(503, json=BUSY, headers={"Retry-After": retry_after})


def test_units_a_path_and_bytes_give_the_same_typed_answer(api, tmp_path):
    path = tmp_path / "results.csv"
    path.write_text("Section,Passed,Sat\n" + ROWS)
    options = {"threshold": 0.6, "higher_is_better": False, "include": ["explanation"], "rank_within": None}
    mapping = {"id": "Section", "successes": ["Passed"], "trials": "Sat"}
    found = api.estimate(SENT, **options)
    assert [(unit.id, unit.successes, unit.trials) for unit in found.units] == UNITS
    assert found.units[2].rank == 1
    for file in (path, str(path), path.read_bytes(), BytesIO(path.read_bytes())):
        assert api.estimate(file, **mapping, **options) == found
    assert [column.name for column in api.columns(path).columns] == ["Section", "Passed", "Sat"]


def test_every_endpoint_has_a_method(api):
    request = api.example("clinics")
    assert len(api.estimate(request).units) == len(request["units"])
    assert api.compare(SENT).units[0].logit_normal == pytest.approx(api.estimate(SENT).units[0].estimate)
    assert api.funnel(SENT).units[0].zone_peers == "within"
    assert "<svg" in api.plot("ranks", SENT)
    assert api.export("xlsx", SENT).startswith(b"PK")


@pytest.mark.parametrize("method", ["logit_normal", "beta_binomial"])
def test_a_model_goes_back_as_it_came(api, method):
    model = api.estimate(SENT, method=method, include=["model"]).fits[0].model
    as_units, as_file = (
        api.estimate(data, model=model) for data in (SENT[:1], b"id,successes,trials\nA,6,10")
    )
    assert as_units == as_file
    assert as_units.method == method


def test_a_refusal_carries_the_services_own_message(api):
    with pytest.raises(ServiceError, match="'A' has successes=11 but trials=10") as caught:
        api.estimate([{**SENT[0], "successes": 11}, *SENT[1:]])
    assert (caught.value.status, caught.value.errors[0].location) == (422, "units[0].successes")


def test_it_waits_as_long_as_it_is_told_and_sends_the_same_request(waits):
    date = format_datetime(datetime.now(UTC) + timedelta(seconds=60), usegmt=True)
    client, requests = answering(busy("2"), busy(date), httpx.Response(200, content=b"done"), api_key="key")
    assert client.export("csv", b"a file") == b"done"
    assert waits == [2, pytest.approx(60, abs=20)]
    assert {(str(r.url), r.headers["Authorization"], r.content) for r in requests} == {
        ("http://127.0.0.1/prefix/v1/estimates?format=csv", "Bearer key", requests[0].content)
    }


@pytest.mark.parametrize(
    ("retry_after", "waited"), [("1", [1] * 3), ("50", [50] * 2), ("9999", []), ("x", [])]
)
def test_it_gives_up_after_its_retries_or_its_timeout(waits, retry_after, waited):
    with pytest.raises(ServiceError, match="All are busy"):
        answering(busy(retry_after), retries=3)[0].estimate(SENT)
    assert waits == waited


def test_a_proxys_page_becomes_a_short_message(waits):
    with pytest.raises(ServiceError, match="answered 502 Bad Gateway"):
        answering(httpx.Response(502, html="<h1>Oops</h1>"))[0].estimate(SENT)
    assert waits == []


def test_the_typed_keywords_are_the_forms_fields():
    assert set(Keywords.__annotations__) == set(UploadForm.model_fields) - {"file"}
    assert set(FileKeywords.__annotations__) == set(FileFields.model_fields)


def test_the_client_loads_neither_scipy_nor_fastapi():
    code = "import sys; from shrinkage import Client; print({'scipy', 'fastapi', 'numpy'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"


def test_a_file_open_as_text_is_refused_before_it_is_sent():
    client, requests = answering()
    with pytest.raises(TypeError, match="binary"):
        client.estimate(StringIO(ROWS))
    assert not requests
