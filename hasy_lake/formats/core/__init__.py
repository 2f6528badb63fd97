"""What every format shares: containers, the record, text tables, and the pairing of labels with samples."""
