"""What a format declares, and the parts that several formats share."""
