"""What a person keeps having to tell their agent, across the sessions of a project."""
