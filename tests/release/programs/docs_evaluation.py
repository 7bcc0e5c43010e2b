from cardgym.agents import evaluate

result = evaluate("smallest", "ClimbCards-v0", opponents="largest", deals=100, seed=0)
print(result.win_rate, result.win_rate_ci95, result.by_seat[0].payoff)

from cardgym.agents import compare

difference = compare("tight", "caller", "HighCard-v0", opponents="random", deals=100).difference
print(difference.payoff, difference.payoff_ci95, difference.payoff_clear)

from cardgym.agents import tournament

result = tournament({"mine": lambda obs, mask: mask.argmax(), "bot": "largest"}, "ClimbCards-v0", deals=100)
print(result.ranking, result.payoff[0][1], result.payoff_ci95[0][1])

from cardgym.agents import exploitability

result = exploitability("tight", "HighCard-v0", players=2)
print(result.nash_conv, result.values, result.best_response_values, result.exact)

import tempfile

from cardgym.agents import exploitability, solve

with tempfile.TemporaryDirectory() as folder:
    solution = solve("HighCard-v0", iterations=10, out=folder, players=2)
    print(solution.nash_conv, exploitability(solution.run, "HighCard-v0", players=2).nash_conv)
