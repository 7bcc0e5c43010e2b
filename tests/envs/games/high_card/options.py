from hypothesis import strategies as st


@st.composite
def options(draw):
    players, ante = draw(st.integers(2, 6)), draw(st.integers(1, 10))
    stack = st.integers(ante, draw(st.sampled_from([15, 60, 1000])))
    return {
        "players": players,
        "ante": ante,
        "chips": draw(st.tuples(*[stack] * players) | stack),
        "bet_sizes": tuple(sorted(draw(st.sets(st.integers(1, 50), max_size=5)))),
        "max_laps": draw(st.integers(1, 4)),
        "rounds": draw(st.integers(1, 6)),
    }


RULES = {"HighCard-v0": options()}
PLAYTHROUGH = {"chips": [300, 1000, 120], "rounds": 3}
