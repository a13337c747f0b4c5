import pytest
from helpers import DATA
from hypothesis import settings
from threadpoolctl import threadpool_limits

from eigenbrain.cli import main

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")


@pytest.fixture(autouse=True, scope="session")
def _one_blas_thread():
    with threadpool_limits(1):
        yield


@pytest.fixture(scope="session")
def data():
    if not DATA.is_dir():
        pytest.skip("The public cohorts are not in ../shared/data.")
    return DATA


@pytest.fixture
def run(capsys):
    """Runs the command line, checks its exit status, and returns all that it printed."""

    def command(*words, status=0):
        with pytest.raises(SystemExit) as stopped:
            main([str(word) for word in words])
        printed = "".join(capsys.readouterr())
        assert stopped.value.code == status, printed
        return printed

    return command
