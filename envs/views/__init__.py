"""The games as other libraries expect them. Each view is written once, for any game."""
