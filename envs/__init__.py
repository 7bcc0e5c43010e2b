"""The games: one table, many tables, what a seat knows, and the Gymnasium and PettingZoo views on them."""

if __name__ == "envs":
    from cardgym.envs.alias import alias

    alias(__name__)
else:
    from .batch import TableBatch
    from .checks import check_game
    from .errors import IllegalMove, InputError
    from .infostate.position import Position
    from .registry import ENV_IDS, env_ids, layout, register, rules_text
    from .runner.follower import Follower
    from .table import Table
    from .views import aec_env, openspiel_game

    __all__ = [
        "ENV_IDS",
        "Follower",
        "IllegalMove",
        "InputError",
        "Position",
        "Table",
        "TableBatch",
        "aec_env",
        "check_game",
        "env_ids",
        "layout",
        "openspiel_game",
        "register",
        "rules_text",
    ]
