"""Every game a second time, in plain Python and on card names, sharing no code with the kernels.

A referee has `to_act` (-1 when done), `payoffs`, `legal_moves()` and `play(move)`.
"""
