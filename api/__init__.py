"""Entry points: the command line, REST, web pages and background workers."""
