"""docs/tutorial.md, followed from top to bottom as a reader would follow it."""

import doctest
import json
import re
import shlex
from pathlib import Path

import pytest
import yaml

from hasy_lake import load_model

pytestmark = pytest.mark.xdist_group("keras")

PAGE = (Path(__file__).parents[1] / "docs/tutorial.md").read_text()
SHOWN_FOLDER = "/home/you/handwriting"
# Times, scores and the number of doubted labels depend on the processor.
VARYING_NUMBER = re.compile(r"\d+\.\d+|\d+(?= s$)|(?<=^doubted labels )\d+|\d+ of \d+(?= findings)")


def stable_lines(output):
    lines = (" ".join(line.split()) for line in output.splitlines())
    return [VARYING_NUMBER.sub("N", line) for line in lines if line not in ("", "...")]


def run(bench, command):
    program, *arguments = shlex.split(command)
    assert program == "hasy-lake"
    return bench.run(*arguments).replace(str(bench.folder), SHOWN_FOLDER)


def check_transcript(bench, transcript):
    """Run each command, and check that it prints the lines that are shown, in their order."""
    for entry in re.split(r"^\$ ", transcript, flags=re.MULTILINE)[1:]:
        command, _, shown = entry.partition("\n")
        output = run(bench, command)
        unmatched = iter(stable_lines(output))
        for line in stable_lines(shown):
            assert line in unmatched, f"`{command}` did not print `{line}`:\n{output}"
        assert output.count("warning:") == shown.count("warning:"), output


def test_the_tutorial_prints_what_it_shows_and_ends_with_a_clean_dataset_and_a_good_model(bench, hub, monkeypatch):
    monkeypatch.chdir(bench.folder)
    params = {}
    for language, block in re.findall(r"^```(\w+)\n(.*?)^```", PAGE, re.DOTALL | re.MULTILINE):
        match language:
            case "python":
                exec(block, {})
            case "pycon":
                examples = doctest.DocTestParser().get_doctest(block, {}, "tutorial", None, None)
                assert doctest.DocTestRunner(verbose=False).run(examples).failed == 0
            case "yaml":
                params |= yaml.safe_load(block)
                Path("params.yaml").write_text(yaml.safe_dump(params))
            case "csv":
                Path("digits-corrections.csv").write_text(block)
            case "console":
                check_transcript(bench, block)
            case "sh":
                for command in block.replace("USER/", "user/").splitlines():
                    run(bench, command)
            case _:
                pytest.fail(f"the test cannot follow a block of {language}")

    rows = bench.rows("digits")
    assert rows["photos/6/0010.jpg"]["name"] == "0" and "photos/8/empty.jpg" not in rows
    assert json.loads(Path("lake/models/digits/metrics.json").read_text())["accuracy"] > 0.85
    assert "v1" in hub.repos["user/digits"].refs
    [[(label, _)]] = load_model("user/digits-model").predict("new.jpg", top=1)
    assert label == "7"
