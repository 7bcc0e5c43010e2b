from cardgym.envs import Table

niuniu, bull_7, no_bull = "KS QS JS 4D 6C", "AS 2S 7D 3H 4H", "AD AC 2D 2C KD"
table = Table("NiuniuBanker-v0", hands=[niuniu, bull_7, no_bull])
for move in ["pass", "bid 2", "bid 1", "bet 3", "bet 5"]:
    table.play(move)
# Seat 1 is the banker. It pays 2 x 3 x 3 to seat 0, and collects 2 x 5 x 2 from seat 2.
assert table.payoffs.tolist() == [18, 2, -20]
