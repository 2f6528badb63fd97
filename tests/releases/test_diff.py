import re
import shutil

import numpy as np

from tests.support.files import encoded, idx, noise, put
from tests.support.lakes import DIGITS


def listed(output):
    return set(re.findall(r"^(added|removed|relabelled|pixels|moved|renamed) +(\S+)", output, re.MULTILINE))


def test_diff_reports_exactly_the_planted_changes(built, copy):
    thai = copy.folder / "thai"
    ones = sorted((thai / "train/1").iterdir())
    twos = sorted((thai / "train/2").iterdir())
    ones[0].unlink()
    ones[1].rename(thai / "train/2/relabelled.png")
    ones[2].rename(thai / "test/1/moved.png")
    ones[3].rename(thai / "train/1/renamed.png")
    twos[0].write_bytes(encoded(noise(1, seed=90)[0]))
    shutil.copy(twos[1], thai / "train/2/added.png")
    # Deleting a row changes the id of every later one, which must not hide the one relabelled among them.
    images, digits = (np.delete(values[:20], 3, axis=0) for values in DIGITS)
    digits[10] = 7
    put(copy.folder / "mnist", {"train-images-idx3-ubyte": idx(images), "train-labels-idx1-ubyte": idx(digits)})
    copy.build("mnist-mix")

    output = copy.run("diff", built.published("mnist-mix"), "mnist-mix", "--all")
    assert listed(output) == {
        ("removed", f"thai/train/1/{ones[0].name}"),
        ("relabelled", "thai/train/2/relabelled.png"),
        ("moved", "thai/test/1/moved.png"),
        ("renamed", "thai/train/1/renamed.png"),
        ("pixels", f"thai/train/2/{twos[0].name}"),
        ("added", "thai/train/2/added.png"),
        ("removed", "mnist/train/00003"),
        ("relabelled", "mnist/train/00010"),
    }
    counts = {line.split()[0]: line.split()[1:] for line in output.splitlines()[1:4]}
    assert counts == {"mnist": list("011000"), "ardis": list("000000"), "thai": list("111111")}


def test_diff_reads_hub_revisions(built, hub):
    built.run("push", "hasy", "user/set", "--tag", "v1")
    built.run("push", "mnist-mix", "user/set", "--permitted-only")
    assert "No row differs" in built.run("diff", "user/set@v1", "hasy")
    output = built.run("diff", "user/set@v1", "hf://datasets/user/set")
    assert re.search(r"hasy +0 +50 .*\nmnist +30 +0 ", output) and "and 70 more" in output
    assert "no such dataset or revision" in built.refusal("diff", "user/set@v9", "hasy")
