"""Reading files through a format, without Spark."""

from hasy_lake import formats
from hasy_lake.archives.members import Part
from hasy_lake.records.encoded import Encoded
from hasy_lake.sources.assemble import assemble
from hasy_lake.sources.layouts import choose_reader
from hasy_lake.sources.scan import scan
from hasy_lake.storage import Location
from tests.support.files import put


def read(folder, members, **form):
    put(folder, members)
    part = Part(tuple((name, Location(str(folder / name))) for name in members), alone=len(members) == 1)
    reader = choose_reader([formats.reader({"ink": "light", **form}, "source")], [part])
    return assemble(scan(part, reader), reader)


def labels(assembly):
    return {sample.name: sample.label for sample in assembly.kept}


def pixels(sample, ink="light"):
    return Encoded(sample.encoding, sample.data, sample.height, sample.width).gray(ink)
