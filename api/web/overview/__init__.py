"""The parts of the overview. They come from what the monitor stored."""
