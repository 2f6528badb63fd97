"""What a published folder holds besides its rows: features, configs, the card and Croissant metadata."""
