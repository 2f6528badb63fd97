"""Looks at a lake or a source that change no table."""
