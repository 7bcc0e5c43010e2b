"""A study of two settings by three seeds, with its table and its plot. It takes the steps of each run."""

import sys

from cardgym.agents import plot_runs, train_seeds

steps = int(sys.argv[1]) if len(sys.argv) > 1 else 300_000
studies = {}
for entropy in (0.01, 0.2):
    study = train_seeds("ClimbCards-v0", seeds=[0, 1, 2], steps=steps, entropy=entropy)
    low, high = study.win_rate_ci95 or (0, 1)
    print(f"entropy {entropy:<4}  win rate {study.win_rate:.3f} [{low:.3f}, {high:.3f}]")
    studies[f"entropy {entropy}"] = study
plot_runs(studies, "study.png")
