from cardgym.envs import Table

table = Table("HighCard-v0", hands=["2D", "KS", "AH"], chips=(1000, 1000, 20))
for move in ["bet 20", "call", "all-in"]:
    table.play(move)
# Seats 0 and 1 paid 25 each. The cap is 20, so each gets 5 back.
assert table.payoffs.tolist() == [-20, -20, 40]

table = Table("HighCard-v0", hands=["9S", "9H", "2C"])
table.play("compare +1")  # spades beat hearts: seat 1 is out
table.play("fold")
assert table.payoffs.tolist() == [10, -5, -5]
