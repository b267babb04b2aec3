"""What the tests of the JSON contract share."""

import json

from tests.web.calls import problem_of

COUNTS = [(6, 10), (71, 84), (17, 41), (93, 120), (8, 8), (22, 50)]


def units(**last):
    """Six sound units, A to F. `last` changes F, which is `units[5]`; a value of ... leaves a field out."""
    rows = [
        {"id": name, "successes": successes, "trials": trials}
        for name, (successes, trials) in zip("ABCDEF", COUNTS, strict=True)
    ]
    rows[-1] = {field: value for field, value in (rows[-1] | last).items() if value is not ...}
    return rows


def send(client, body, path="estimates"):
    """Python's own encoder writes NaN and lone surrogates, as careless callers' do."""
    return client.post(f"/v1/{path}", content=body if isinstance(body, bytes) else json.dumps(body))


def answer(client, body, path="estimates"):
    response = send(client, body, path)
    assert response.status_code == 200, response.text[:500]
    return response.json()


def refusal(client, body, status=422, path="estimates"):
    return problem_of(send(client, body, path), status)
