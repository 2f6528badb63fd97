"""A scanned or photographed page to one image for each cell of its grid."""
