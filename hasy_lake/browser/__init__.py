"""The local web app of `hasy-lake browse`. Its answers come from `views/browsing/`, and its page from `app/`."""
