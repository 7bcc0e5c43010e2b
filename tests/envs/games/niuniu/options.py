from hypothesis import strategies as st

RULES = {"Niuniu-v0": st.fixed_dictionaries({"players": st.integers(2, 10), "jokers": st.booleans()})}
