"""The HTTP server: the app, access, errors and paging."""
