"""What each command does, from its configuration to its output folder."""
