"""Folders, zip, tar, RAR and compressed files, read in place as one tree of members."""
