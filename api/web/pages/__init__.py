"""Each module here has a `router` with the pages of one topic."""
