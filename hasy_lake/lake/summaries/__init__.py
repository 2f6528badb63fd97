"""What each table's manifest says of the table as a whole, so that later steps need not scan it."""

from hasy_lake.lake.summaries.datasets import (
    CorrectionsSummary,
    Curated,
    Cut,
    NormalizedSource,
    NormalizedSummary,
    PixelsReference,
    PublishedSource,
    PublishedSummary,
    SplitSource,
    SplitSummary,
    TextCounts,
)
from hasy_lake.lake.summaries.findings import AuditSummary, ClassSummary, FindingCounts, GuessSummary, Judge
from hasy_lake.lake.summaries.sources import (
    FetchSummary,
    InputFile,
    LabellingModel,
    RawSummary,
    RecordCounts,
    SourceCopy,
)

__all__ = [
    "AuditSummary",
    "ClassSummary",
    "CorrectionsSummary",
    "Curated",
    "Cut",
    "FetchSummary",
    "FindingCounts",
    "GuessSummary",
    "InputFile",
    "Judge",
    "LabellingModel",
    "NormalizedSource",
    "NormalizedSummary",
    "PixelsReference",
    "PublishedSource",
    "PublishedSummary",
    "RawSummary",
    "RecordCounts",
    "SourceCopy",
    "SplitSource",
    "SplitSummary",
    "TextCounts",
]
