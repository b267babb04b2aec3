import os
from pathlib import Path

import pytest

from benchmarks.service import connect, running_service

# As in the workers, and before NumPy loads. On a busy machine, more threads make some tests ten times slower.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")


@pytest.fixture(scope="session")
def service():
    """The real service with its default settings and two workers."""
    with running_service(workers=2) as running:
        yield running


@pytest.fixture(scope="session")
def server_url(service):
    return service.url


@pytest.fixture(scope="session")
def client(server_url):
    with connect(server_url) as session:
        yield session


@pytest.fixture(scope="session")
def shared():
    """The folder of reference answers and real uploads that may lie beside the clone."""
    folder = Path(__file__).resolve().parents[2] / "shared"
    if not (folder / "reference").is_dir():
        pytest.skip("The reference answers and real uploads (../shared) are not beside this clone.")
    return folder
