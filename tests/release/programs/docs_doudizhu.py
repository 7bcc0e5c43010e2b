from cardgym.envs import Table, layout

table = Table("DouDizhuPlay-v0", hands=["3334", "5555", "6"])
table.play("4")
table.play("5555")  # a peasant goes out, and the bomb doubles the stake
assert table.payoffs.tolist() == [-4, 2, 2]

table = Table("DouDizhuPlay-v0", hands=["333444567", "9", "T"])
table.step(215)  # the plane 333444, to go with two solos
table.step(311)  # a 5
assert table.legal_moves() == ["33344456", "33344457"]
table.step(313)  # a 7
assert table.observe(1)[layout("DouDizhuPlay-v0")["top_move"]].tolist() == [11, 1, 2, 3, 5, 0, 0, 0]
