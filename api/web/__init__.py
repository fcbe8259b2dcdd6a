"""The web app and the HTML reports: rendered on the server, from the documents that the routes return."""
