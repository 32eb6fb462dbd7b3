import pytest


@pytest.fixture(scope="session")
def spark():
    """Real Spark on loopback, started once and only when a test needs it. `--engine spark` uses it."""
    from mtm.engine.spark.session import spark_session

    with spark_session("mtm tests", "local[2]") as session:
        yield session


@pytest.fixture(scope="session")
def eventful(tmp_path_factory):
    """The run of tests/eventful.py. Its input and dictionaries lie beside it."""
    from tests.commands import succeed
    from tests.eventful import eventful_flags

    folder = tmp_path_factory.mktemp("eventful")
    inputs, flags = eventful_flags(folder)
    succeed("train", *inputs, *flags, "--output", folder / "run")
    return folder / "run"


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        if "spark" in item.fixturenames or item.path.parent.name == "spark":
            item.add_marker("spark")
