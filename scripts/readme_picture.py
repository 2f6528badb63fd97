"""The README's picture of what a lake holds, from sources whose terms allow it.

python scripts/readme_picture.py LAKE docs/samples.png
"""

import sys

import numpy as np
from PIL import Image, ImageDraw, ImageFont

import hasy_lake

ROWS = {
    "HASY": ("hasy-plus", "hasy"),
    "HASY-plus": ("hasy-plus", "detexify"),
    "MNIST": ("mnist-mix", "mnist"),
    "Thai": ("mnist-mix", "thai-digits"),
    "Gujarati": ("mnist-mix", "gujarati-digits"),
}
"""The title of each row of the picture, with the dataset and the source that its images come from."""
IMAGES_PER_ROW = 20
HASY_SIZE = 32
CELL_SIZE = 40
TITLE_WIDTH = 100

if __name__ == "__main__":
    picture = Image.new("L", (TITLE_WIDTH + IMAGES_PER_ROW * CELL_SIZE, len(ROWS) * CELL_SIZE), 255)
    for place, (title, (dataset, source)) in enumerate(ROWS.items()):
        images, labels, ids = hasy_lake.load_arrays(f"{sys.argv[1]}/published/{dataset}", split="test", return_ids=True)
        usable = np.char.startswith(np.asarray(ids, str), f"{source}/") & (np.ptp(images, axis=(1, 2)) > 0)
        images, labels = images[usable], labels[usable]
        random = np.random.default_rng(0)
        classes = np.unique(labels)
        shown = (
            classes.repeat(2)
            if len(classes) == IMAGES_PER_ROW // 2
            else random.choice(classes, IMAGES_PER_ROW, replace=False)
        )
        ImageDraw.Draw(picture).text((4, place * CELL_SIZE + 10), title, 0, ImageFont.load_default(16))
        for column, label in enumerate(shown):
            image = random.choice(images[labels == label])
            edge = (CELL_SIZE - len(image)) // 2
            dark = image if len(image) == HASY_SIZE else ~image  # Only the HASY datasets have dark ink already.
            picture.paste(Image.fromarray(dark), (TITLE_WIDTH + column * CELL_SIZE + edge, place * CELL_SIZE + edge))
    picture.save(sys.argv[2], optimize=True)
