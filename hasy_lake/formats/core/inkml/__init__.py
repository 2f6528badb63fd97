"""The W3C's Ink Markup Language, https://www.w3.org/TR/InkML/. Sources and `predict` both read it."""
