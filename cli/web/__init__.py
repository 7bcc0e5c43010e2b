"""The table in the browser: a server that answers in JSON, and the page in `static/`."""
