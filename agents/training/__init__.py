"""Training: `train` and `Run`, the settings, one loop, and the trainers that it drives."""
