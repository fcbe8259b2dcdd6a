"""What routes and pages share: access, limits and streams."""
