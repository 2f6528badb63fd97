"""Tables, their schemas and manifests, and the Spark session that writes them."""
