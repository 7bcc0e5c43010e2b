"""A run's folder: its storage, metrics and plots."""
