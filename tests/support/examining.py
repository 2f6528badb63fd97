"""Reading a source with the checks and warnings of a build, but without Spark, and pasting the advice that it gives."""

import json
import re
from typing import NamedTuple

from hasy_lake.errors import LakeError
from hasy_lake.pipeline.project import Project
from hasy_lake.pipeline.source_files import label_files, open_source, sample_files
from hasy_lake.pipeline.warnings import stop_for
from hasy_lake.records.encoded import Encoded
from hasy_lake.sources.assemble import assemble
from hasy_lake.sources.counts import SourceCounts
from hasy_lake.sources.scan import scan
from hasy_lake.sources.warnings import source_warnings
from hasy_lake.steps.ingest.checks import check
from hasy_lake.yamltext import parse_yaml
from tests.support.files import put


class Outcome(NamedTuple):
    said: str
    """The error, or else the warnings."""
    stopped: bool
    samples: list
    """Each sample's label or text, and its image with light ink."""
    summary: str = ""


def examine(folder, members, **settings):
    """Read `members` as the source `a`, whose settings are those of a folder of light images unless given."""
    put(folder / "a", members)
    source = {
        key: value
        for key, value in ({"path": "a", "format": "images", "ink": "light"} | settings).items()
        if value is not None
    }
    (folder / "params.yaml").write_text(json.dumps({"sources": {"a": source}, "datasets": {"d": {"sources": "a"}}}))
    project = Project.load(folder / "params.yaml", None)
    source = project.sources["a"]
    try:
        reader, parts = open_source(source, sample_files(source, project.lake), label_files(source))
        assembly = assemble((record for part in parts for record in scan(part, reader)), reader)
        counts = SourceCounts.total([SourceCounts.of(assembly, reader)])
        check(counts, source, reader)
        warnings = source_warnings(counts, reader, source)
        stop_for(source, warnings)
    except LakeError as error:
        return Outcome(str(error), True, [])
    said = "\n".join(f"{each.cause}. {each.fix}" for each in warnings if each.name not in source.params.allow)
    images = (Encoded.of(sample).gray(reader.ink) for sample in assembly.kept)
    samples = [
        (sample.label or sample.text, image if reader.ink == "light" else ~image)
        for sample, image in zip(assembly.kept, images, strict=True)
    ]
    return Outcome(said, False, samples, "; ".join(counts.understood(reader)))


def pasted(said, key):
    """The settings in the first piece of code in a message's advice that sets `key`."""
    code = re.search(rf"`({key}: [^`]+)`", said.split("\nfix:")[-1])
    assert code, said
    return parse_yaml(f"{{{code[1]}}}".encode())
