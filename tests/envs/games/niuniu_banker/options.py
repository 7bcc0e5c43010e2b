from hypothesis import strategies as st

RULES = {"NiuniuBanker-v0": st.fixed_dictionaries({"players": st.integers(2, 10), "special_hands": st.booleans()})}
