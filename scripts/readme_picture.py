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
COUNT, SIDE, STEP, MARGIN = 20, 32, 40, 100

if __name__ == "__main__":
    picture = Image.new("L", (MARGIN + COUNT * STEP, len(ROWS) * STEP), 255)
    for place, (title, (dataset, source)) in enumerate(ROWS.items()):
        images, labels, ids = hasy_lake.load_arrays(f"{sys.argv[1]}/published/{dataset}", split="test", return_ids=True)
        own = np.char.startswith(np.asarray(ids, str), f"{source}/") & (np.ptp(images, axis=(1, 2)) > 0)
        images, labels, random = images[own], labels[own], np.random.default_rng(0)
        classes = np.unique(labels)
        shown = classes.repeat(2) if len(classes) == COUNT // 2 else random.choice(classes, COUNT, replace=False)
        ImageDraw.Draw(picture).text((4, place * STEP + 10), title, 0, ImageFont.load_default(16))
        for column, label in enumerate(shown):
            image = random.choice(images[labels == label])
            edge = (STEP - len(image)) // 2
            dark = image if len(image) == SIDE else ~image
            picture.paste(Image.fromarray(dark), (MARGIN + column * STEP + edge, place * STEP + edge))
    picture.save(sys.argv[2], optimize=True)
