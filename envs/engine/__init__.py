"""What every game is built from: the game interface, layouts, chance, and the compiling of kernels."""
