"""Sources of transcribed lines: images with text files, and pages with PAGE or ALTO."""

import zlib
from xml.sax.saxutils import escape, quoteattr

import numpy as np

from tests.support.files import encoded

PAPER, INK = 230, 20
LETTER_WIDTH = 12
WORDS = ["the", "quick", "brown", "fox", "jumps", "over", "a", "lazy", "dog", "and", "runs", "home"]


def sentences(count, seed=0):
    """Different texts of two to seven words."""
    random = np.random.default_rng(seed)
    texts = {}
    while len(texts) < count:
        texts[" ".join(random.choice(WORDS, random.integers(2, 8)))] = None
    return list(texts)


def written(text, height=32):
    """Dark marks on light paper, `LETTER_WIDTH` wide for each character. Equal texts give equal pixels."""
    image = np.full((height, LETTER_WIDTH * max(len(text), 1)), PAPER, np.uint8)
    for place, character in enumerate(text):
        if not character.isspace():
            code, left = zlib.crc32(character.encode()), place * LETTER_WIDTH + 2
            image[height // 4 : -height // 4, left + code % 6 :][:, :2] = INK
            image[height // 4 + (code >> 8) % (height // 2 - 1) :][:2, left : left + 8] = INK
    return image


def line_files(texts, folder="lines"):
    """The files of a source with `format: lines`. `texts` is a list, or a text for each name such as `train/a`."""
    named = texts if isinstance(texts, dict) else {f"{number:03d}": text for number, text in enumerate(texts)}
    files = {}
    for name, text in named.items():
        files[f"{folder}/{name}.png"] = encoded(written(text))
        files[f"{folder}/{name}.gt.txt"] = f"{text}\n"
    return files


def scan(texts):
    """A page with these lines, and the left, top, right and bottom of each."""
    page = np.full((48 * len(texts) + 20, LETTER_WIDTH * max(map(len, texts)) + 40), PAPER, np.uint8)
    boxes = []
    for number, text in enumerate(texts):
        line, top = written(text), 20 + 48 * number
        page[top : top + 32, 20 : 20 + line.shape[1]] = line
        boxes.append((20, top, 20 + line.shape[1], top + 32))
    return page, boxes


def page_files(pages, folder="pages", format="page-xml"):
    """The files of a source with `format: page-xml` or `alto`. `pages` has the texts of each page, by its name."""
    files = {}
    for name, texts in pages.items():
        page, boxes = scan(texts)
        line, document = (page_line, page_xml) if format == "page-xml" else (alto_line, alto)
        body = "".join(line(text, box) for text, box in zip(texts, boxes, strict=True))
        body = f'<TextRegion type="paragraph">{body}</TextRegion>' if format == "page-xml" else block(body)
        files[f"{folder}/{name}.png"] = encoded(page)
        files[f"{folder}/{name}.xml"] = document(body, f"{name.rpartition('/')[2]}.png", page.shape[::-1])
    return files


def corners(box):
    left, top, right, bottom = box
    return f"{left},{top} {right},{top} {right},{bottom} {left},{bottom}"


def equivalent(text, attributes=""):
    return f"<TextEquiv {attributes}><Unicode>{escape(text)}</Unicode></TextEquiv>"


def page_line(text, box, attributes=""):
    return f'<TextLine {attributes}><Coords points="{corners(box)}"/>{equivalent(text)}</TextLine>'


def page_xml(body, image, size, year="2019-07-15"):
    return (
        f'<?xml version="1.0" encoding="UTF-8"?>\n<PcGts xmlns="http://schema.primaresearch.org/PAGE/gts/pagecontent/{year}">'
        f'<Page imageFilename={quoteattr(image)} imageWidth="{size[0]}" imageHeight="{size[1]}">{body}</Page></PcGts>'
    )


def placed(box):
    left, top, right, bottom = box
    return f'HPOS="{left}" VPOS="{top}" WIDTH="{right - left}" HEIGHT="{bottom - top}"'


def alto_line(text, box, attributes=""):
    return f"<TextLine {placed(box)} {attributes}><String CONTENT={quoteattr(text)}/></TextLine>"


def block(lines, attributes=""):
    return f"<TextBlock {attributes}>{lines}</TextBlock>"


def alto(body, image, size, unit="pixel", head=""):
    named = f"<sourceImageInformation><fileName>{escape(image)}</fileName></sourceImageInformation>" if image else ""
    return (
        '<?xml version="1.0" encoding="UTF-8"?>\n<alto xmlns="http://www.loc.gov/standards/alto/ns-v4#">'
        f"<Description><MeasurementUnit>{unit}</MeasurementUnit>{named}</Description>{head}"
        f'<Layout><Page WIDTH="{size[0]}" HEIGHT="{size[1]}"><PrintSpace>{body}</PrintSpace></Page></Layout></alto>'
    )
