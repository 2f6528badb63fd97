"""The record that every format yields, and a sample as the raw table stores it."""
