"""From a photo or a drawing to an image like those of a dataset: finding the ink, parting it, and framing it."""
