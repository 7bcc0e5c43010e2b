"""One module for each subcommand, with a dataclass `Args` and a function `run`."""
