import pytest


@pytest.fixture(scope="session")
def trained(digits, tmp_path_factory):
    folder = tmp_path_factory.mktemp("model")
    digits.run("train", "digits", "--fold", 2, "--epochs", 6, "--out", folder)
    return folder
