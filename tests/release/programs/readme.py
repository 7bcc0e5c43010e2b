import gymnasium as gym

from cardgym.agents import evaluate, load_agent  # importing cardgym registers the ids

env = gym.make("ClimbCards-v0", opponents="smallest")
agent = load_agent("pretrained", "ClimbCards-v0")
obs, info = env.reset(seed=0)
terminated = False
while not terminated:
    obs, reward, terminated, truncated, info = env.step(agent.act(obs, info["action_mask"]))


def lowest_legal(obs, mask):  # your own agent can be a function
    return mask.argmax()


result = evaluate(lowest_legal, "ClimbCards-v0", opponents="largest", deals=100)
print(result.win_rate, result.win_rate_ci95)
