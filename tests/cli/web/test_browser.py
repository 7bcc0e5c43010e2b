"""The page, in real Chromium."""

import json
import re
import shutil
from pathlib import Path

import pytest

from cardgym.envs import ENV_IDS, Table

playwright = pytest.importorskip("playwright.sync_api")
expect = playwright.expect
CHROMIUM = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
pytestmark = [pytest.mark.slow, pytest.mark.skipif(not CHROMIUM, reason="there is no Chromium on PATH")]

PATIENCE = 300_000  # milliseconds: a cold cache compiles a game within one request
DESKTOP, PHONE = {"width": 1280, "height": 720}, {"width": 360, "height": 740}
FIRST = [None, "smallest", "smallest"]
MOST_SEATS = {"ClimbCards-v0": 6, "HighCard-v0": 6, "Niuniu-v0": 10, "NiuniuBanker-v0": 10, "DouDizhuPlay-v0": 3}


@pytest.fixture(scope="module")
def browser():
    expect.set_options(timeout=PATIENCE)
    with playwright.sync_playwright() as driver:
        flags = ["--disable-background-networking", "--disable-component-update", "--disable-gpu"]
        browser = driver.chromium.launch(executable_path=CHROMIUM, args=flags)
        yield browser
        browser.close()


@pytest.fixture
def visit(browser):
    """Opens a tab, at the fast pace and with no forced passes. An error in a script fails the test."""
    contexts, errors = [], []

    def open_tab(address, settings=(), **options):
        contexts.append(browser.new_context(**{"viewport": DESKTOP, "reduced_motion": "reduce"} | options))
        stored = json.dumps(json.dumps({"pace": "fast", "autoPass": False} | dict(settings)))
        contexts[-1].add_init_script(f"localStorage.cardgym ??= {stored}")
        page = contexts[-1].new_page()
        page.set_default_timeout(PATIENCE)
        page.on("pageerror", lambda error: errors.append(error))
        page.goto(address)
        return page

    yield open_tab
    for context in contexts:
        context.close()
    assert not errors


def at(site, table):
    return f"{site.url}#/table/{table['id']}"


def key(page, name):
    return page.locator(f'[data-key="{name}"]')


def click_card(page, name):
    page.locator(f'[data-card="{name}"]').click(position={"x": 8, "y": 20})


def moves_shown(page):
    return page.locator(".log .made")


def chosen(page):
    return [card.get_attribute("data-card") for card in page.locator("[aria-pressed=true]").all()]


@pytest.mark.parametrize("env_id", ENV_IDS)
def test_a_whole_hand_is_played_by_clicking(site, visit, env_id):
    page = visit(site.url)
    page.locator(f'[value="{env_id}"]').check()
    key(page, "opponents").select_option(index=1)
    key(page, "more").click()
    key(page, "seed").fill("3")
    key(page, "deal").click()
    while page.wait_for_selector("[data-key=hint], [data-key=review]").get_attribute("data-key") == "hint":
        table = site.ok(f"tables/{page.url.rpartition('/')[2]}")
        move = table["choices"][0]
        for card in move["cards"]:
            click_card(page, card)
        key(page, "play" if move["cards"] else f"move {move['text']}").click()
        expect(moves_shown(page).nth(len(table["log"]))).to_have_text(move["phrase"]["en"])
    # The engine, given the same deal and the moves on the page, arrives at the scores on the page.
    engine = Table(env_id, 3)
    for move in moves_shown(page).all_inner_texts():
        engine.play(move.partition(" with seat")[0])
    scores = [float(score.replace("−", "-")) for score in page.locator(".score dd").all_inner_texts()]
    assert engine.done and scores == pytest.approx(engine.payoffs, abs=0.005)
    key(page, "next").click()
    expect(page.locator("h1")).to_contain_text("Hand 2")


def test_a_file_is_reviewed_downloaded_and_played_on_from(site, visit, tmp_path):
    table = Table("DouDizhuPlay-v0", hands=["3BR", "4", "5"])
    for move in ("3", "4"):
        table.play(move)
    (path := tmp_path / "<i>.jsonl").write_text(f"<b>oops</b>\n{json.dumps(table.record())}\n")
    page = visit(f"{site.url}#/records", reduced_motion="no-preference")
    page.locator("[type=file]").set_input_files(path)
    expect(page.locator(".bad")).to_contain_text("Line 1")
    expect(page.locator("h2")).to_have_text("<i>.jsonl")
    key(page, "line 2").click()
    key(page, "advisor").select_option("smallest")
    expect(key(page, "costly 0")).to_have_text(re.compile("Seat 0.*3.*−6.00"))
    expect(page.locator(".advice tbody tr").first).to_have_text(re.compile(r"BJ RJ.*\+4.00.*100%"))
    expect(page.locator(".graph .costly")).to_have_count(1)
    key(page, "view").select_option("Seat 0")
    expect(page.locator(".felt .back")).to_have_count(2)
    page.locator("h1").click()
    page.keyboard.press("End")
    expect(page.locator(".verdict")).to_have_text("Won by Seat 1, Seat 2")
    page.locator("[type=range]").fill("0")
    with page.expect_download() as download:
        page.get_by_role("link", name="Download the record").click()
    assert json.loads(Path(download.value.path()).read_text()) == table.record()
    key(page, "playOn").click()
    key(page, "hint").click()
    expect(page.locator(".status")).to_have_text("Hint: BJ RJ")
    key(page, "play").click()
    expect(moves_shown(page)).to_have_text(["BJ RJ", "pass", "pass"])
    click_card(page, page.locator("[data-card]").get_attribute("data-card"))
    key(page, "play").click()
    expect(page.locator(".verdict")).to_have_text("You win!")
    key(page, "review").click()
    expect(page.locator(".steps")).to_contain_text("After 0 of 4")


def test_a_drag_chooses_cards_and_an_illegal_choice_says_why(site, visit):
    table = site.sit("DouDizhuPlay-v0", FIRST)  # seat 0 holds 334467788 9TJ QQQ KKK 22
    page, cards = visit(at(site, table)), table["scene"]["places"][0]["cards"]
    ends = [page.locator(f'[data-card="{cards[index]}"]') for index in (1, 3)]
    ends[0].drag_to(ends[1])
    assert chosen(page) == cards[1:4]
    key(page, "play").click()
    expect(page.locator(".status")).to_have_text("Not allowed: it is not a combination")
    click_card(page, cards[1])
    key(page, "play").dblclick()
    expect(moves_shown(page)).to_have_count(3)
    page.reload()
    expect(moves_shown(page).first).to_have_text("4 4")
    key(page, "undo").click()
    expect(page.locator("[data-card]")).to_have_count(20)


def test_the_keyboard_is_enough_and_every_control_has_a_name(site, visit):
    table = site.sit("ClimbCards-v0", FIRST)
    page = visit(at(site, table))
    expect(page.get_by_role("toolbar").get_by_role("button", name=re.compile(" of |joker"))).to_have_count(5)
    assert not re.search(r"(?m)- (button|combobox|checkbox|link|img)(:|$| \[)", page.locator("body").aria_snapshot())
    for pressed in ("ArrowRight", "ArrowRight", "Space", "Enter"):
        page.keyboard.press(pressed)
    expect(moves_shown(page).first).to_have_text(table["choices"][1]["phrase"]["en"])
    expect(key(page, "undo")).to_be_visible()
    page.keyboard.press("p")
    expect(moves_shown(page).nth(3)).to_have_text("pass")
    expect(page.locator("#spoken")).to_contain_text("You: pass")


def test_a_pass_is_made_for_you_when_nothing_beats_the_top_card(site, visit):
    record = Table("ClimbCards-v0", hands=["KS QS", "3H 4H", "5C 6C"]).record()
    file = site.ok("files", json.dumps(record).encode())["id"]
    review = site.ok(f"files/{file}/review", {"line": 1})["id"]
    table = site.ok(
        f"reviews/{review}/table", {"turn": 0, "agents": ["smallest", None, "smallest"], "advisor": "random"}
    )
    expect(moves_shown(visit(at(site, table), {"autoPass": True}))).to_have_text(["Q♠", "pass", "pass", "K♠"])


def test_agents_can_play_every_seat(site, visit):
    page = visit(at(site, site.sit("ClimbCards-v0", ["smallest"] * 3)), reduced_motion="no-preference")
    expect(page.locator(".verdict")).to_contain_text("Won by Seat")


def test_a_stale_tab_catches_up_and_plays_nothing(site, visit):
    table = site.sit("HighCard-v0", [None, "caller", "caller"])
    page = visit(at(site, table))
    expect(key(page, "move fold")).to_be_visible()
    for step in ("move", "advance", "advance"):
        table = site.step(table, step, "call")
    key(page, "move fold").click()
    expect(page.locator(".status")).to_contain_text("moved on")
    expect(moves_shown(page)).to_have_text(["call"] * 3)


def test_chinese_follows_the_browser_and_names_stay_text(site, visit):
    page = visit(at(site, site.sit("DouDizhu-v0", FIRST, name="<img src=x>")), locale="zh-CN")
    expect(key(page, "move pass")).to_have_text("不叫")
    expect(page.locator(".own .name")).to_have_text("<img src=x>")
    key(page, "language").click()
    expect(key(page, "move pass")).to_have_text("pass")


def test_a_typed_position_gets_advice(site, visit):
    page = visit(f"{site.url}#/position", {"game": "ClimbCards-v0"})
    key(page, "seat").select_option("Seat 2")
    key(page, "hand").fill("2D 5H 9C JS RJ")
    key(page, "moves").fill("QS，9C")
    key(page, "ask").click()
    expect(page.locator(".problem")).to_contain_text("9C")
    key(page, "moves").fill("QS，不出\n")
    key(page, "ask").click()
    expect(page.locator(".advice tbody th")).to_have_count(2)
    assert sorted(page.locator(".advice tbody th").all_inner_texts()) == ["RJ", "pass"]


def test_a_table_or_a_server_that_has_gone_is_explained(serve, visit):
    with serve() as site:
        page = visit(f"{site.url}#/table/0")
        expect(page.locator("#trouble")).to_contain_text("no longer open")
        page.goto(at(site, site.sit("HighCard-v0", [None, "caller", "caller"])))
        expect(key(page, "move fold")).to_be_visible()
    key(page, "move fold").click()
    expect(page.locator("#trouble")).to_contain_text("The server does not answer")


MISPLACED = """() => {
  const felt = document.querySelector(".felt").getBoundingClientRect();
  const parts = [...document.querySelectorAll(".felt :is(.plate, .fan, .word, .caption, .controls)")]
    .map((part) => [part.className, part.getBoundingClientRect()]).filter(([, box]) => box.width);
  const meet = (a, b) => a.left + 1 < b.right && b.left + 1 < a.right && a.top + 1 < b.bottom && b.top + 1 < a.bottom;
  const faults = parts.filter(([, box], at) =>
    box.left < felt.left || box.right > felt.right || parts.slice(0, at).some(([, other]) => meet(box, other)));
  return [...faults.map(([name]) => name), ...(document.documentElement.scrollWidth > innerWidth ? ["page"] : [])];
}"""


def test_nothing_overlaps_or_sticks_out_at_the_fullest_tables(site, visit):
    page = visit(site.url)
    for env_id, players in MOST_SEATS.items():
        rules = {"players": str(players)} if players != 3 else {}
        table = site.sit(env_id, [*["random"] * (players - 1), None], rules=rules, name="名" * 40)
        while not table["choices"] and not table["scene"]["payoffs"]:
            table = site.step(table, "advance")
        page.goto(at(site, table))
        expect(page.locator("h1")).to_contain_text(table["game"]["name"]["en"])
        for size in (DESKTOP, PHONE):
            page.set_viewport_size(size)
            assert page.evaluate(MISPLACED) == [], (env_id, size)
