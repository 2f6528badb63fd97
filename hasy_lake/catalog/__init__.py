"""What is known of each public source and dataset, and how params.yaml is laid over it."""
