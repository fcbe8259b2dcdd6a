"""What a command, a route and a page all call to get the same document."""
