"""What is particular to each built-in game: heuristics, features, training defaults and bundled weights."""
