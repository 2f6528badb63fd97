"""Which tests share a worker, which start first, and which `make quick` leaves out."""

import pytest

_GROUP_OF_FIXTURE = {"real_data": "real-data", "apache_spark": "apache-spark"}
"""A session's fixture is made once by each worker that needs it, so the users of a costly one share a worker."""
_LONGEST_GROUPS = ["real-data", "keras", "dvc", "apache-spark"]
"""These start first, so that no worker is left alone with one of them at the end."""

_SLOW_FIXTURES = {"spark", "java", "page", "real_data", "s3"}
_SLOW_NAMES = {"shell", "subprocess", "Popen", "dvc"}


def arrange(tests):
    """Give each test its group and its `slow` mark, and put the longest groups first."""
    for test in tests:
        if not test.get_closest_marker("xdist_group"):
            shared = (group for fixture, group in _GROUP_OF_FIXTURE.items() if fixture in test.fixturenames)
            test.add_marker(pytest.mark.xdist_group(next(shared, test.nodeid.partition("::")[0])))
        if _is_slow(test):
            test.add_marker(pytest.mark.slow)
    tests.sort(key=_turn)


def _group(test):
    return test.get_closest_marker("xdist_group").args[0]


def _turn(test):
    return _LONGEST_GROUPS.index(_group(test)) if _group(test) in _LONGEST_GROUPS else len(_LONGEST_GROUPS)


def _is_slow(test):
    """A test is slow if it needs an engine, a browser, S3, real data or a new process, unless it is marked `quick`."""
    if test.get_closest_marker("quick"):
        return False
    starts_a_process = _SLOW_NAMES.intersection(test.function.__code__.co_names)
    return bool(starts_a_process or _SLOW_FIXTURES.intersection(test.fixturenames) or _group(test) in _LONGEST_GROUPS)
