import os
import shutil
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from hypothesis import settings

from tests.support.hub import ADDRESS, HUB, TOKEN

# These must be set before the libraries that read them are imported. No test may leave this machine.
_home = tempfile.TemporaryDirectory(prefix="hasy-lake-tests-")
os.environ.pop("HF_TOKEN", None)
os.environ.update(
    HF_HOME=_home.name,
    HF_ENDPOINT=ADDRESS,
    HASY_LAKE_CACHE=_home.name,
    HF_HUB_DISABLE_PROGRESS_BARS="1",
    HF_HUB_DISABLE_TELEMETRY="1",
    HF_HUB_DISABLE_XET="1",
    HF_UPDATE_DOWNLOAD_COUNTS="0",
    HF_DATASETS_DISABLE_PROGRESS_BARS="1",
    DVC_NO_ANALYTICS="1",
    SPARK_LOCAL_IP="127.0.0.1",
    AWS_ACCESS_KEY_ID="testing",
    AWS_SECRET_ACCESS_KEY="testing",
    AWS_DEFAULT_REGION="us-east-1",
    AWS_EC2_METADATA_DISABLED="true",
)

settings.register_profile("quick", max_examples=60, derandomize=True, deadline=None, database=None)
settings.load_profile("quick")


@pytest.fixture(scope="session")
def spark(tmp_path_factory):
    """The one session. A build in this process finds it active, and leaves it running."""
    from hasy_lake.engine.session import Engine
    from hasy_lake.lake.layout import Lake
    from hasy_lake.storage import Location

    with Engine(Lake(Location(str(tmp_path_factory.mktemp("spark")))), "local[2]") as engine:
        yield engine.spark


@pytest.fixture(scope="session", autouse=True)
def demo_under_way(request, tmp_path_factory):
    """The demo takes minutes of one core, so it runs beside the tests that come before its own."""
    from tests.support.running import shell

    def run(folder):
        return folder / "hasy-lake-demo", shell(folder, "hasy-lake", "demo", MASTER="local[1]")

    wanted = any("demo" in test.fixturenames for test in request.session.items)
    with ThreadPoolExecutor(1) as pool:
        yield pool.submit(run, tmp_path_factory.mktemp("demo")) if wanted else None


@pytest.fixture
def bench(tmp_path, spark):
    from tests.support.running import Bench

    return Bench(tmp_path)


@pytest.fixture
def hub(monkeypatch):
    """The stand-in Hub, empty, with a token that may write to it."""
    monkeypatch.setenv("HF_TOKEN", TOKEN)
    monkeypatch.setattr("datasets.config.USE_PARQUET_EXPORT", False)
    return HUB.reset()


@pytest.fixture
def s3():
    from tests.support.s3 import serving_s3

    with serving_s3() as server:
        yield server


@pytest.fixture(scope="session")
def real_data():
    if "HASY_LAKE_DATA" not in os.environ:
        pytest.skip("HASY_LAKE_DATA names no folder of real data")
    return Path(os.environ["HASY_LAKE_DATA"])


@pytest.fixture(scope="session")
def built(tmp_path_factory, spark):
    """A lake that many tests read, and none changes."""
    from tests.support.lakes import small_lake

    return small_lake(tmp_path_factory.mktemp("built"))


@pytest.fixture(scope="session")
def digits(tmp_path_factory, spark):
    """A lake of real digits, which a model can learn and a map can part."""
    from tests.support.lakes import digits_lake

    return digits_lake(tmp_path_factory.mktemp("digits"))


@pytest.fixture
def copy(built, tmp_path):
    """That lake, to change."""
    return type(built)(shutil.copytree(built.folder, tmp_path / "copy"))


@pytest.fixture(scope="session")
def flawed(tmp_path_factory, spark):
    """A lake with planted flaws, in which every step has run."""
    from tests.support.flawed import flawed_lake

    return flawed_lake(tmp_path_factory.mktemp("flawed"))
