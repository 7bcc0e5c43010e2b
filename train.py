"""Train an agent: the same as `cardgym train`. Try `python train.py --env ClimbCards-v0`."""

import sys

from cardgym.cli import main

if __name__ == "__main__":
    sys.exit(main(["train", *sys.argv[1:]]))
