"""The models' parts, in NumPy. They know nothing of Spark."""
