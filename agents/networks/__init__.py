"""The networks behind trained agents."""
