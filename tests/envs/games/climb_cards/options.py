from hypothesis import strategies as st


@st.composite
def options(draw):
    players = draw(st.integers(2, 6))
    skills = st.tuples(*[st.sampled_from([None, "hearts_as_king", "diamonds_beat_faces"])] * players)
    return {
        "players": players,
        "hand_size": draw(st.integers(1, 54 // players)),
        "forced_play": draw(st.booleans()),
        "skills": draw(skills | st.none()),
    }


RULES = {"ClimbCards-v0": options()}
PLAYTHROUGH = {"skills": ["hearts_as_king", None, "diamonds_beat_faces"]}
