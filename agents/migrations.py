"""All migrations of stored runs, studies and agents: each turns what an earlier release wrote into today's form.

The readers call these functions, so no other code knows about earlier releases. `tests/stored` has a sample for each.
A setting that an earlier run lacks gets today's default, so it needs a line here only if the run used another value.
"""

from collections.abc import Sequence

from .files import Json

_PLAIN_NETWORK = {"network": "plain-mlp", "features": "none"}
_VALUES_BEFORE_THE_SETTING_EXISTED: dict[str, Json] = {
    "ppo": _PLAIN_NETWORK | {"optimiser": "adam"},
    "dqn": _PLAIN_NETWORK | {"optimiser": "adam"},
    "a2c": _PLAIN_NETWORK,
    "selfplay": {"learn_share": 1.0, "centre_inputs": False},
}


def migrate_settings(settings: Json) -> Json:
    """Return the `settings` of a run or a study in today's form."""
    missing = _VALUES_BEFORE_THE_SETTING_EXISTED.get(str(settings.get("algo")), {})
    return missing | {name: _without_digests(value) for name, value in settings.items()}


def _without_digests(value: object) -> object:
    """Remove the bytecode hashes that version 0.3 stored in settings.

    Such a run has no stored `answers`, so its Python objects are compared by name.
    """
    if isinstance(value, list):
        return [_without_digests(item) for item in value]
    if not isinstance(value, dict):
        return value
    if "object" in value:
        return {"object": value["object"]}
    return {key: _without_digests(item) for key, item in value.items()}


def study_from_runs(settings_of_runs: Sequence[Json]) -> Json:
    """Return the content of `study.json` for a study from before that file existed: the seeds that had begun."""
    seeds = [settings.get("seed") for settings in settings_of_runs]
    return {"seeds": seeds, "settings": settings_of_runs[0], "given": []}


def migrate_agent(description: Json, field_order: Sequence[str]) -> Json:
    """Return an `agent.json` in today's form. `field_order` is that of the game which the agent is loaded for.

    Early files lack `fields`. Their `layout` has the fields in order, unless a tool has sorted its keys.
    """
    if description.get("fields"):
        return description
    stored_order = list(description["layout"])
    was_sorted = stored_order == sorted(stored_order)
    return description | {"fields": list(field_order) if was_sorted else stored_order}
