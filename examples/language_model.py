"""Evaluate a language model that an OpenAI-compatible endpoint serves, such as vLLM's, Ollama's or llama.cpp's.

python examples/language_model.py --url http://127.0.0.1:11434/v1 --model llama3.2

If the endpoint needs a key, put it in the environment variable OPENAI_API_KEY.
"""

import argparse
import json
import os
import urllib.request

from cardgym.agents import TextAgent, evaluate
from cardgym.envs import InputError

TIMEOUT = 120


class ChatModel:
    """A function from a prompt to a reply, which is all that `TextAgent` needs."""

    def __init__(self, url: str, name: str, max_tokens: int) -> None:
        self.url = f"{url.rstrip('/')}/chat/completions"
        self.settings = {"model": name, "temperature": 0, "max_tokens": max_tokens}
        self.headers = {"Content-Type": "application/json"}
        if key := os.environ.get("OPENAI_API_KEY"):
            self.headers["Authorization"] = f"Bearer {key}"

    def __call__(self, prompt: str) -> str:
        body = json.dumps(self.settings | {"messages": [{"role": "user", "content": prompt}]})
        request = urllib.request.Request(self.url, body.encode(), self.headers)
        with urllib.request.urlopen(request, timeout=TIMEOUT) as response:
            return json.load(response)["choices"][0]["message"]["content"] or ""


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--url", required=True, help="the endpoint, up to and including /v1")
    parser.add_argument("--model", required=True, help="the model's name there")
    parser.add_argument("--env", default="ClimbCards-v0")
    parser.add_argument("--lang", default="en", choices=["en", "zh"])
    parser.add_argument("--deals", type=int, default=20)
    parser.add_argument("--workers", type=int, default=4, help="how many requests to have open at once")
    parser.add_argument("--max-tokens", type=int, default=1024)
    args = parser.parse_args()

    model = ChatModel(args.url, args.model, args.max_tokens)
    agent = TextAgent(model, lang=args.lang, workers=args.workers, timeout=TIMEOUT)
    result = evaluate(agent, args.env, deals=args.deals)
    print(f"win rate {result.win_rate:.3f}, payoff {result.payoff:+.3f}")
    print(f"{agent.calls} calls, {agent.fallbacks} fallbacks ({result.fallback_rate:.0%} of its moves)")


if __name__ == "__main__":
    try:
        main()
    except InputError as error:
        raise SystemExit(f"error: {error}") from None
