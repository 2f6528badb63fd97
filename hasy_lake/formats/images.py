"""One image file per sample. The label is its folder, a part of its name, a line of a table, or a model's guess."""

import re
from collections.abc import Iterator
from typing import ClassVar

from hasy_lake.archives.members import Member
from hasy_lake.formats.base.files import FilesReader
from hasy_lake.labels import naming
from hasy_lake.records.record import Record, image_file


class ImagesReader(FilesReader):
    extension: ClassVar[re.Pattern[str]] = re.compile(rf"\.({naming.IMAGE_EXTENSIONS})$", re.IGNORECASE)
    file_kind: ClassVar[str] = "image"
    takes_whole_images: ClassVar[bool] = True

    def read_sample_file(self, member: Member) -> Iterator[Record]:
        yield self.described_by_path(image_file(*self.key_and_name(member), member), member.path)


READER = ImagesReader
