"""How documents look in a terminal."""
