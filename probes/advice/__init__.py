"""From many failures to a better compactor. It calls no model."""
