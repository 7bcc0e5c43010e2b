"""The README and the docs: their Python runs, their links resolve, and the game pages agree with the code."""

import dataclasses
import re
from pathlib import Path

import numpy as np
import pytest
from registries import temporary_games

from cardgym.agents.registry import heuristic_names
from cardgym.envs import ENV_IDS
from cardgym.envs.registry import load_game

ROOT = Path(__file__).parents[1]
PAGES = {
    path.relative_to(ROOT).as_posix(): path.read_text("utf-8")
    for path in [*sorted(ROOT.glob("*.md")), *sorted((ROOT / "docs").rglob("*.md"))]
}
PYTHON = re.compile(r"^```python\n(.*?)^```", re.MULTILINE | re.DOTALL)
CODE = re.compile(r"^```.*?^```", re.MULTILINE | re.DOTALL)
TRANSLATED = {page: page.replace("zh/", "") for page in PAGES if page.startswith("docs/zh/")}


def prose(page):
    return CODE.sub("", PAGES[page])


@pytest.mark.parametrize(
    "page", [page for page, text in PAGES.items() if PYTHON.search(text) and page not in TRANSLATED]
)
def test_the_python_blocks_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    namespace = {"__name__": "__main__"}
    with temporary_games():  # a page may register a game
        for block in PYTHON.finditer(PAGES[page]):
            above = "\n" * PAGES[page].count("\n", 0, block.start(1))  # a traceback then has the page's line numbers
            exec(compile(above + block[1], ROOT / page, "exec"), namespace)


@pytest.mark.parametrize(("chinese", "english"), TRANSLATED.items())
def test_a_chinese_page_has_the_code_and_the_sections_of_the_english_page(chinese, english):
    assert CODE.findall(PAGES[chinese]) == CODE.findall(PAGES[english])
    assert len(anchors(chinese)) == len(anchors(english))


def anchors(page):
    headings = re.findall(r"^#+ (.+)", prose(page), re.MULTILINE)
    return [re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in headings]


@pytest.mark.parametrize("page", PAGES)
def test_relative_links_resolve(page):
    broken = []
    for link in re.findall(r"\]\((?!\w+:)([^)\s]+)", re.sub(r"`[^`\n]*`", "", prose(page))):
        file, _, anchor = link.partition("#")
        target = ((ROOT / page).parent / file if file else ROOT / page).resolve()
        name = target.relative_to(ROOT.resolve()).as_posix()
        if not target.exists() or (anchor and name in PAGES and anchor not in anchors(name)):
            broken.append(link)
    assert broken == []


def sections(env_id):
    page = f"docs/games/{env_id.split('-')[0].lower().removesuffix('play')}.md"
    parts = re.split(r"^## (.+)\n", PAGES[page], flags=re.MULTILINE)
    return dict(zip(parts[1::2], parts[2::2], strict=True))


def rows(section):
    """The cells of the section's first table."""
    table = re.search(r"(^\|.*\n)+", section, re.MULTILINE)[0].splitlines()
    return [[cell.strip(" `") for cell in line.split("|")[1:-1]] for line in table[2:]]


@pytest.mark.parametrize("env_id", ENV_IDS)
class TestAGamesPage:
    def test_has_the_same_headings_as_the_others(self, env_id):
        assert list(sections(env_id)) == ["Rules", "Options", "Actions", "Observation", "Baselines", "Example"]

    def test_gives_every_option_with_its_default(self, env_id):
        for option in dataclasses.fields(load_game(env_id)):
            stated = {name: default for name, default, _ in rows(sections(env_id)["Options"])}
            assert stated[option.name] == repr(option.default).replace("'", '"')

    def test_gives_the_number_of_actions(self, env_id):
        assert re.findall(r"Discrete\((\d+)\)", sections(env_id)["Actions"]) == [str(load_game(env_id).actions)]

    def test_gives_every_field_with_its_shape(self, env_id):
        game, section = load_game(env_id), sections(env_id)["Observation"]
        assert f"{game.layout.size} numbers" in section
        for (name, shape, _), field in zip(rows(section), game.layout.fields, strict=True):
            assert name == field.name
            assert [eval(axis, game.rules) for axis in shape.split(",")] == np.ravel(field.shape).tolist()

    def test_names_every_heuristic(self, env_id):
        assert [name for name, _ in rows(sections(env_id)["Baselines"])] == heuristic_names(env_id)


def test_the_two_readmes_have_the_same_links_and_figures():
    def links(page):
        return [link for link in re.findall(r"\]\(([^)]+)", PAGES[page]) if not link.startswith("README")]

    assert links("README.zh.md") == links("README.md")
    assert sorted(re.findall(r"\d+\.\d+", PAGES["README.zh.md"])) == sorted(re.findall(r"\d+\.\d+", PAGES["README.md"]))
