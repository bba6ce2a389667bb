"""The request handlers. Each module maps the names of its requests to handlers in `HANDLERS`."""
