import gc
import os
import shutil
import tempfile
from functools import cache
from importlib.resources import files
from pathlib import Path

import pytest
from filelock import FileLock
from hypothesis import settings

from tests.support.hub import ADDRESS, HUB, TOKEN
from tests.support.scheduling import arrange

# These must be set before the libraries that read them are imported. No test may leave this machine.
_home = tempfile.TemporaryDirectory(prefix="hasy-lake-tests-")
for _name in list(os.environ):
    if _name.startswith(("HF_", "AWS_", "HASY_LAKE_T", "SPARK_REMOTE", "DVC_")) or _name in (
        "MASTER",
        "TRANSFORMERS_OFFLINE",
    ):
        del os.environ[_name]
Path(_home.name, "aws-config").touch()
os.environ.update(
    HF_HOME=_home.name,
    HF_ENDPOINT=ADDRESS,
    HASY_LAKE_CACHE=_home.name,
    HF_HUB_DISABLE_PROGRESS_BARS="1",
    HF_HUB_DISABLE_TELEMETRY="1",
    HF_HUB_DISABLE_XET="1",
    HF_XET_CLIENT_RETRY_MAX_ATTEMPTS="0",
    HF_UPDATE_DOWNLOAD_COUNTS="0",
    HF_DATASETS_DISABLE_PROGRESS_BARS="1",
    DVC_NO_ANALYTICS="1",
    ORT_DISABLE_TELEMETRY="1",
    DVC_SITE_CACHE_DIR=f"{_home.name}/dvc",
    SPARK_LOCAL_IP="127.0.0.1",
    AWS_ACCESS_KEY_ID="testing",
    AWS_SECRET_ACCESS_KEY="testing",
    AWS_DEFAULT_REGION="us-east-1",
    AWS_CONFIG_FILE=f"{_home.name}/aws-config",
    AWS_EC2_METADATA_DISABLED="true",
)
# Every process that a test starts would otherwise compile the package anew.
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
if "PYTEST_XDIST_WORKER" in os.environ:
    # Each core has a worker already, and a library's idle threads spin on the cores that the others need.
    os.environ.update(
        OMP_NUM_THREADS="1",
        OMP_WAIT_POLICY="PASSIVE",
        OPENBLAS_NUM_THREADS="1",
        OPENCV_FOR_THREADS_NUM="1",
        TF_NUM_INTRAOP_THREADS="1",
        TF_NUM_INTEROP_THREADS="1",
    )

# The libraries make millions of objects as they are imported, and Python would search them for cycles again and again.
gc.set_threshold(100_000)

settings.register_profile("quick", max_examples=60, derandomize=True, deadline=None, database=None)
settings.load_profile("quick")


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    arrange(items)


@pytest.fixture(scope="session")
def shared_lake(tmp_path_factory, worker_id):
    """A function that gives this worker its own copy of a lake, which only the first worker to ask has to build."""
    from tests.support.running import Bench

    own = tmp_path_factory.getbasetemp()
    common = own if worker_id == "master" else own.parent

    # The tests are sorted across modules, so a module's fixture may ask for its lake more than once.
    @cache
    def copy_of(make):
        original = common / f"{make.__name__}-original"
        with FileLock(common / f"{make.__name__}.lock"):
            if not original.exists():
                make(draft := tmp_path_factory.mktemp(make.__name__))
                draft.rename(original)
        return Bench(shutil.copytree(original, own / make.__name__))

    return copy_of


@pytest.fixture(scope="session")
def flawed_lines(shared_lake, spark):
    """A dataset of texts with planted flaws, and its audit. No test may change it."""
    from tests.support.flawed_lines import build_lines

    return shared_lake(build_lines)


@pytest.fixture(scope="session")
def spark():
    """The embedded engine's one session, which every build in this process shares."""
    from hasy_lake.engine import embedded

    embedded.start_workers()
    return embedded.session()


@pytest.fixture(scope="session")
def java():
    """For the tests on Apache Spark, which run in processes of their own."""
    if not (shutil.which("java") or "JAVA_HOME" in os.environ):
        (pytest.fail if os.environ.get("CI") else pytest.skip)("the tests on Apache Spark need Java 17, 21 or 25")
    # The options that make the driver start quickly do the same for spark-submit, a cluster and its executors.
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("JDK_JAVA_OPTIONS", f'"@{files("hasy_lake.engine") / "jvm.options"}"')
        yield


@pytest.fixture(scope="session")
def apache_spark(java, tmp_path_factory):
    """`apache_spark(bench.build, "mine")` runs that call in the one session of Apache Spark that tests share."""
    from tests.support.apache import apache_session

    with apache_session(tmp_path_factory.mktemp("apache-spark")) as call:
        yield call


@pytest.fixture
def page():
    """A page of Chromium that is offline. The test fails if it logs an error or asks for anything but a file."""
    from playwright.sync_api import sync_playwright

    if not (chromium := shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")):
        (pytest.fail if os.environ.get("CI") else pytest.skip)("the tests of pages need Chromium")
    quiet = ["--disable-background-networking", "--disable-component-update", "--host-resolver-rules=MAP * ~NOTFOUND"]
    errors, requests = [], set()
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=chromium, args=quiet).new_context(offline=True).new_page()
        page.on("console", lambda message: message.type == "error" and errors.append(message.text))
        page.on("pageerror", lambda error: errors.append(error))
        page.on("request", lambda request: requests.add(request.url))
        yield page
    assert not errors and len([url for url in requests if not url.startswith(("data:", "blob:"))]) == 1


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
def real_lake(real_data, spark, tmp_path_factory):
    """HASY, HWRT, MNIST, Urdu and the mix, from the released files. A test may add datasets, but change none."""
    from tests.support.lakes import released_lake

    return released_lake(tmp_path_factory.mktemp("real"), real_data)


@pytest.fixture(scope="session")
def built(shared_lake, spark):
    """A lake that many tests read, and none changes."""
    from tests.support.lakes import small_lake

    return shared_lake(small_lake)


@pytest.fixture(scope="session")
def digits(shared_lake, spark):
    """A lake of real digits, which a model can learn and a map can part."""
    from tests.support.lakes import digits_lake

    return shared_lake(digits_lake)


@pytest.fixture
def copy(built, tmp_path):
    """That lake, to change."""
    return type(built)(shutil.copytree(built.folder, tmp_path / "copy"))


@pytest.fixture(scope="session")
def flawed(shared_lake, spark):
    """A lake with planted flaws, in which every step has run."""
    from tests.support.flawed import flawed_lake

    return shared_lake(flawed_lake)


@pytest.fixture(scope="session")
def trained(digits, tmp_path_factory):
    folder = tmp_path_factory.mktemp("model")
    digits.run("train", "digits", "--fold", 2, "--epochs", 6, "--out", folder)
    return folder
