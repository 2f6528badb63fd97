"""Cutting a scanned or photographed page into one image for each cell of its grid. `reading.py` is the way in."""
