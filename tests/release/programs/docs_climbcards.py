from cardgym.envs import Table

table = Table("ClimbCards-v0", hands=["3S KD", "3H RJ", "4C 5C"])
table.play("3S")
assert table.legal_moves() == ["RJ", "pass"]  # 3H only equals the top card
for move in ["pass", "4C", "KD"]:
    table.play(move)
assert table.payoffs.tolist() == [1, -0.5, -0.5]
