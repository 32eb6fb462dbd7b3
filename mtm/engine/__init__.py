"""What runs the stages' tasks."""
