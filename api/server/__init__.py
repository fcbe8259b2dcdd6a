"""The `serve` process: the HTTP application, its workers and its log."""
