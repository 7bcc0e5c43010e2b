from hypothesis import strategies as st

RULES = {
    "DouDizhu-v0": st.just({}),
    "DouDizhuPlay-v0": st.fixed_dictionaries({"scoring": st.sampled_from(["points", "win"])}),
}
