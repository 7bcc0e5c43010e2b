from cardgym.envs import Table

table = Table("Niuniu-v0", hands=["KS QS JS 4D 6C", "AS 2S 7D 3H 4H"], players=2)
table.play("KS QS 4D")  # 24 points: it misses its niuniu
assert table.log(1)[0].text is None  # sealed from seat 1
table.play("AS 2S 7D")  # 10 points, and 3 + 4 make bull 7
assert table.payoffs.tolist() == [-1, 1]
