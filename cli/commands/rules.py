"""`cardgym rules`."""

from dataclasses import dataclass

from rich.console import Group, RenderableType
from rich.constrain import Constrain
from rich.table import Table as Grid
from rich.text import Text

from ..flags import GameFlags
from ..output import print_json
from ..terminal.rule_pages import PAGES
from ..terminal.screen import Language, Screen

_WIDEST = 100


@dataclass(kw_only=True)
class Args(GameFlags):
    """Print a game's rules."""

    lang: Language = "en"
    """English or Chinese."""
    json: bool = False
    """Print one JSON object."""


def rule_page(screen: Screen, env_id: str, options: dict[str, object]) -> RenderableType:
    """The rules, and the options that are in force."""
    page = PAGES[env_id]
    sections = [(screen.phrase(heading), screen.phrase(text)) for heading, text in page.sections]
    if options:
        values = {name: ",".join(map(str, v)) if isinstance(v, list) else v for name, v in options.items()}
        sections.append((screen.words("Options", "选项"), "  ".join(f"{name}={v}" for name, v in values.items())))
    grid, narrow = Grid.grid(padding=(0, 2)), screen.console.width < 56
    for _ in range(1 if narrow else 2):
        grid.add_column(overflow="fold")
    for heading, text in sections:
        cells = [Text(heading, "bold cyan"), Text(text)]
        grid.add_row(*([Text("\n").join(cells)] if narrow else cells))
    title = Text.assemble((screen.phrase(page.name), "bold"), f" ({env_id})\n", screen.phrase(page.summary), "\n")
    return Constrain(Group(title, grid), _WIDEST)


def run(args: Args) -> None:
    game = args.game()
    if args.json:
        sections = {getattr(heading, args.lang): getattr(text, args.lang) for heading, text in PAGES[game.id].sections}
        print_json({"env": game.id, "rules": sections, "options": game.rules})
    else:
        screen = Screen(args.lang)
        screen.show(rule_page(screen, game.id, game.rules))
