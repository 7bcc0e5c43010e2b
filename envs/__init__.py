"""The games: one table, many tables, and the Gymnasium and PettingZoo views on them."""

if __name__ == "envs":
    from cardgym.envs.alias import alias

    alias(__name__)
else:
    from .batch import TableBatch
    from .errors import IllegalMove, InputError
    from .registry import ENV_IDS, aec_env, layout
    from .table import Table

    __all__ = ["ENV_IDS", "IllegalMove", "InputError", "Table", "TableBatch", "aec_env", "layout"]
