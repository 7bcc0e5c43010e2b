"""PettingZoo's loop over one hand of Dou Dizhu: the baseline is the landlord, and the peasants play at random."""

from cardgym import envs
from cardgym.agents import load_agent

ENV_ID = "DouDizhuPlay-v0"


def main() -> None:
    env = envs.aec_env(ENV_ID)
    env.reset(seed=0)
    for number, name in enumerate(env.possible_agents):
        env.action_space(name).seed(number)
    landlord = load_agent("baseline", ENV_ID)
    scores = dict.fromkeys(env.possible_agents, 0.0)

    for name in env.agent_iter():
        seen, reward, terminated, truncated, _ = env.last()
        scores[name] += reward
        if terminated or truncated:
            env.step(None)
        elif name == "player_0":
            env.step(landlord.act(seen["observation"], seen["action_mask"]))
        else:
            env.step(env.action_space(name).sample(seen["action_mask"]))
    env.close()

    for name, score in scores.items():
        print(f"{name}: {score:+g}")


if __name__ == "__main__":
    main()
