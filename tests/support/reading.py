"""Reading files through a format, without Spark."""

from hasy_lake import formats
from hasy_lake.archives.members import Part
from hasy_lake.formats.base.reader import choose
from hasy_lake.records.encoded import Encoded
from hasy_lake.sources.assemble import assemble
from hasy_lake.storage import Location
from tests.support.files import put


def read(folder, members, **form):
    put(folder, members)
    part = Part(tuple((name, Location(str(folder / name))) for name in members), alone=len(members) == 1)
    reader = choose([formats.reader({"ink": "light", **form}, "source")], [part])
    return assemble(reader.scan(part), reader)


def labels(assembly):
    return {sample.name: sample.label for sample in assembly.kept}


def pixels(sample, ink="light"):
    return Encoded(sample.encoding, sample.data, sample.height, sample.width).gray(ink)
