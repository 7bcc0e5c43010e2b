"""`cardgym play`."""

import re
from contextlib import nullcontext, suppress
from dataclasses import dataclass, field
from pathlib import Path

from rich.table import Table as Grid
from rich.text import Text

from cardgym.agents import Agent
from cardgym.agents.loader import agent_for
from cardgym.envs import ENV_IDS, InputError, Table
from cardgym.envs.engine.chance import seed_key
from cardgym.envs.engine.game import Game
from cardgym.envs.errors import check_float, check_int, quoted
from cardgym.envs.games.high_card.rules import MAX_ROUNDS
from cardgym.envs.record_files import appending
from cardgym.envs.registry import load_game

from ..flags import Rules, parse_rules
from ..terminal.rule_pages import PAGES
from ..terminal.screen import Language, Screen
from ..terminal.sitting import Sitting
from ..terminal.table_view import TableView
from ..terminal.turn import command_in, plain, show_help

MAX_NAME, MAX_DELAY = 40, 60


@dataclass(kw_only=True)
class Args:
    """Play at the keyboard against any agents, or watch them play each other."""

    env: str | None = None
    """The environment's id. Without it, a menu offers the games."""
    rule: Rules = field(default_factory=list)
    """An option of the game, such as players=2. It can be repeated."""
    seat: int | None = None
    """Your seat, by default 0. With --watch, the seat whose view is shown; by default you see every card."""
    names: list[str] = field(default_factory=list)
    """Your name, or one for each seat from seat 0."""
    opponents: list[str] = field(default_factory=lambda: ["baseline"])
    """One agent for all, or one for each other seat in turn order after yours (with --watch: each seat, from 0)."""
    advisor: str | None = None
    """The agent whose likeliest moves `hint` lists, with their probabilities."""
    watch: bool = False
    """Let agents play every seat."""
    hands: int | None = None
    """Play this many hands, and do not ask between them."""
    lang: Language = "en"
    """English or Chinese."""
    seed: int | None = None
    """It decides the deals, and the agents' random choices."""
    record: Path | None = None
    """Append each episode to this file, for `cardgym replay`."""
    delay: float = 0.5
    """Seconds before each agent's move, in a terminal."""


def run(args: Args) -> None:
    check_float("--delay", args.delay, 0, MAX_DELAY)
    if args.hands is not None:
        check_int("--hands", args.hands, 1)
    if args.seed is not None:
        check_int("--seed", args.seed, 0)
    rules, screen = parse_rules(args.rule), Screen(args.lang)
    screen.listen()
    with appending(args.record) if args.record else nullcontext() as record:
        try:
            game = load_game(_menu(screen) if args.env is None else args.env, **rules)
            seat = None if args.seat is None else check_int("--seat", args.seat, 0, game.players - 1)
            you = None if args.watch else seat or 0
            view = TableView(screen, game, seat if args.watch else you, _names(args.names, game, seat or 0), you)
            agents = _agents(args, game, you)
            advisor = agent_for("baseline" if args.advisor is None else args.advisor, game)
            advisor.seed(seed_key(args.seed, "advisor"))
            # Chips carry over within an episode, so a sitting is one long episode unless the rules say otherwise.
            carried = {"rounds": MAX_ROUNDS} if "rounds" in game.rules and "rounds" not in rules else {}
            table = Table(game.id, args.seed, None, **game.rules | carried)
            _introduce(view, agents)
            Sitting(view, table, agents, advisor, args.advisor is not None, record, args.delay, args.hands).run()
        except (EOFError, KeyboardInterrupt) as leaving:
            with suppress(OSError):  # the terminal may be gone
                print(flush=True)
            if isinstance(leaving, KeyboardInterrupt):
                raise


def _menu(screen: Screen) -> str:
    grid = Grid.grid(padding=(0, 2))
    choices: dict[str, str] = {}
    for _ in range(3):
        grid.add_column(overflow="fold")
    for number, env_id in enumerate(ENV_IDS, 1):
        page = PAGES[env_id]
        grid.add_row(Text(f"{number})", "dim"), Text(screen.phrase(page.name), "bold"), screen.phrase(page.summary))
        choices |= {plain(name): env_id for name in (str(number), env_id, env_id.partition("-")[0], *page.name)}
    screen.show(grid)
    while (typed := plain(screen.ask("Which game?", "玩哪一个？"))) not in choices:
        if command_in(typed) == "quit" or typed == "q":
            raise EOFError
        screen.say(f"Type a number from 1 to {len(ENV_IDS)}, or quit.", f"请输入 1 到 {len(ENV_IDS)}，或者“退出”。")
    return choices[typed]


def _names(given: list[str], game: Game, own: int) -> dict[int, str]:
    if len(given) == 1 and len(parts := re.split("[,，]", given[0])) == game.players:
        given = parts
    if len(given) not in (0, 1, game.players):
        raise InputError(f"--names takes your name, or {game.players} names, one for each seat: not {len(given)}")
    for name in given:
        if not 1 <= len(name.strip()) <= MAX_NAME:
            raise InputError(f"a name must have 1 to {MAX_NAME} characters: not {quoted(name)}")
    return {seat: name.strip() for seat, name in enumerate(given, own if len(given) == 1 else 0)}


def _agents(args: Args, game: Game, you: int | None) -> dict[int, Agent]:
    players, specs = game.players, args.opponents
    seats = list(range(players)) if you is None else [(you + offset) % players for offset in range(1, players)]
    if len(specs) not in (1, len(seats)):
        which = "seat" if you is None else "other seat"
        raise InputError(f"--opponents takes one agent, or {len(seats)}, one for each {which}: not {len(specs)}")
    loaded = {spec: agent_for(spec, game) for spec in dict.fromkeys(specs)}
    for number, agent in enumerate(loaded.values()):
        agent.seed(seed_key(args.seed, "play", number))
    return {seat: loaded[specs[number % len(specs)]] for number, seat in enumerate(seats)}


def _introduce(view: TableView, agents: dict[int, Agent]) -> None:
    seats_of: dict[str, list[str]] = {}
    for seat, agent in sorted(agents.items()):
        seats_of.setdefault(agent.name, []).append(view.name(seat))
    for name, seats in seats_of.items():
        view.screen.say(f"The agent {name} plays {', '.join(seats)}.", f"{'、'.join(seats)} 由智能体 {name} 来打。")
    if view.you is not None:
        show_help(view)
