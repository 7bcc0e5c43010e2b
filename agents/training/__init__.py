"""Training: settings, the run's folder, one loop, and the learners that it drives."""
