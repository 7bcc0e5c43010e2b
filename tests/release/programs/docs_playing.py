from cardgym.envs import Table
from cardgym.envs.record_files import appending, read_lines

table = Table("ClimbCards-v0", hands=["3S KD", "3H RJ", "4C 5C"])
for move in ["3S", "pass", "4C", "KD"]:
    table.play(move)
with appending("games.jsonl") as append:
    append(table.record())

*_, line = read_lines("games.jsonl")
assert Table.from_record(line.record()).payoffs.tolist() == [1, -0.5, -0.5]

import gymnasium as gym
from PIL import Image

from cardgym.envs import Table
from cardgym.envs.views.picture import draw

env = gym.make("HighCard-v0", render_mode="rgb_array")
env.reset(seed=0)
assert env.render().shape == (640, 960, 3)

Image.fromarray(draw(Table("Niuniu-v0", seed=0, players=6), seat=None)).save("table.png")
