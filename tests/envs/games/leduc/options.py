from hypothesis import strategies as st

RULES = {"Leduc-v0": st.just({})}
