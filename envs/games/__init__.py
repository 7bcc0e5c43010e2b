"""One module or package for each game: its rules as kernels, its options, and its text."""
