"""BibTeX for a card: the work that each citation names, or else what is stated of the source."""

import re
from collections.abc import Mapping
from functools import cache
from importlib.resources import files
from urllib.parse import quote

from hasy_lake.catalog.entries import About
from hasy_lake.yamltext import parse_yaml

Fields = Mapping[str, object]

_WORDS_OF_LATEX = {"\\": "backslash", "~": "asciitilde", "^": "asciicircum", "{": "braceleft", "}": "braceright"}
"""These characters are written as commands, since a backslash before them would not do. BibTeX counts every brace."""


def entries(works: Mapping[str, About]) -> str:
    """Return an entry for each of these sources or datasets, by name, that has a citation, a credit or a home."""
    found = (_entry_for(name, about) for name, about in works.items())
    return "\n\n".join(dict.fromkeys(filter(None, found)))


def _entry_for(name: str, about: About) -> str | None:
    citation = (about.citation or "").strip()
    if re.match(r"@\w+\s*[{(]", citation):  # The citation is BibTeX already.
        return citation
    for key, fields in _known_works().items():
        if f". {fields['title']}." in " ".join(citation.split()):
            return _entry(key, fields)
    if not (citation or about.credit or about.homepage):
        return None
    stated = {
        "author": about.credit,
        "title": about.title,
        "year": about.date and about.date[:4],
        "url": about.homepage,
        "note": citation,
    }
    # A credit is free text, so BibTeX must not cut it into first and last names.
    return _entry(re.sub(r"[^\w-]+", "-", name), {field: text for field, text in stated.items() if text}, ("author",))


def _entry(key: str, fields: Fields, as_written: tuple[str, ...] = ()) -> str:
    """Format one entry. A second pair of braces keeps BibTeX from changing the title, and the fields `as_written`."""
    lines = []
    for field, value in fields.items():
        text = quote(str(value), safe=":/?#@!$&'()*+,;=%") if field == "url" else _as_latex(str(value))
        if field in ("title", *as_written):
            text = f"{{{text}}}"
        lines.append(f"  {field} = {{{text}}},\n")
    kind = "article" if "journal" in fields else "misc"
    return f"@{kind}{{{key},\n{''.join(lines)}}}"


def _as_latex(text: str) -> str:
    """Return one line of LaTeX that prints `text` as it is."""

    def escaped(match: re.Match[str]) -> str:
        return f"\\text{_WORDS_OF_LATEX[match[0]]}{{}}" if match[0] in _WORDS_OF_LATEX else f"\\{match[0]}"

    return re.sub(r"[\\~^{}&%$#_]", escaped, " ".join(text.split()))


@cache
def _known_works() -> dict[str, Fields]:
    works: dict[str, Fields] = parse_yaml((files(__package__) / "citations.yaml").read_bytes())
    return works
