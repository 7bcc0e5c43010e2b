// Stepping through a hand, with an advisor's view of each turn. Turn n is the table before move n + 1.

import { BUSY, get, post } from "../api.js";
import { button, clickFinished, h, range, redraw, shortcuts } from "../dom.js";
import { showTrouble, speak, waitFor } from "../notices.js";
import { felt, seatName, verdict } from "../parts/felt.js";
import { field, seatChoices, select } from "../parts/fields.js";
import { graph, seatColour } from "../parts/graph.js";
import { withMotion } from "../parts/motion.js";
import { adviceTable, logPanel, moveLine, panel, rulesButton } from "../parts/panels.js";
import { settings } from "../settings.js";
import { say, t } from "../words.js";

const COSTLIEST = 3;
const NEGLIGIBLE = 0.005;
const BUSY_PAUSE_MS = 1000;

/** The address keeps the view and the turn, so that a reload or the other language comes back to them. */
export async function showReview(page, id, view, turn) {
  const review = await waitFor(get(`reviews/${id}${view ? `?view=${view}` : ""}`, page.signal), t("opening"));
  new ReviewPage(page, review, Number(turn) || 0);
}

class ReviewPage {
  judged = new Map(); // by turn, for the advisor that is chosen
  analysing = false;

  constructor({ root, signal }, review, turn) {
    Object.assign(this, { signal, review, advisor: review.advisor, turns: review.log.length });
    this.stage = h("div", { class: "stage" });
    this.chart = h("div");
    this.findings = h("div", { class: "findings" });
    this.actions = h("div", { class: "actions" });
    const oninput = (event) => this.goTo(Number(event.target.value));
    this.slider = h("input", { type: "range", min: 0, max: this.turns, "aria-label": t("moves"), oninput });
    this.counter = h("span", { class: "aside" });
    root.className = "room review";
    root.append(h("div", { class: "board" }, this.stage, this.timeline()), this.sidebar());
    const [back, on] = [-1, 1].map((by) => () => this.goTo(this.turn + by));
    shortcuts({ ArrowLeft: back, ArrowRight: on, Home: () => this.goTo(0), End: () => this.goTo(this.turns) }, signal);
    this.goTo(turn);
    this.analyse();
  }

  timeline() {
    const step = (key, sign, target) =>
      h("button", { type: "button", "data-key": key, "aria-label": t(key), onclick: () => this.goTo(target()) }, sign);
    const steps = [
      step("first", "«", () => 0),
      step("previous", "‹", () => this.turn - 1),
      this.counter,
      step("next", "›", () => this.turn + 1),
      step("last", "»", () => this.turns),
    ];
    return panel("timeline", null, this.chart, this.slider, h("div", { class: "steps" }, steps));
  }

  sidebar() {
    const { game, viewer, hand, hands } = this.review;
    const views = [["open", t("openCards")], ...seatChoices(game.players)];
    const view = select("view", views, viewer ?? "open", (chosen) => this.changeView(chosen));
    const advisor = select("advisor", game.agents, this.advisor, (chosen) => {
      Object.assign(this, { advisor: chosen, judged: new Map() });
      this.drawFindings();
      this.analyse();
    });
    const numbers = range(hands).map((index) => [index, t("handNumber", index + 1)]);
    const hander = select("hand", numbers, hand, (index) => this.open("hand", { hand: index }, "review"));
    const choices = [
      field(t("view"), view),
      field(t("advisor"), advisor),
      hands > 1 && field(t("handOf", hands), hander),
    ];
    return h(
      "aside",
      {},
      h("div", { class: "heading" }, h("h1", {}, say(game.name)), rulesButton(game)),
      h("div", { class: "fields" }, choices),
      this.findings,
      this.actions,
      !this.review.downloadable && h("p", { class: "aside" }, t("withheld")),
      h("p", { class: "aside keys" }, t("reviewKeys")),
    );
  }

  async changeView(view) {
    try {
      this.review = await get(`reviews/${this.review.id}?view=${view}`, this.signal);
      this.goTo(this.turn);
      this.analyse();
    } catch (error) {
      showTrouble(error);
    }
  }

  /** Ask the server for another review or a table, and go there. */
  async open(action, content, page) {
    try {
      const request = post(`reviews/${this.review.id}/${action}`, content, this.signal);
      location.hash = `#/${page}/${(await waitFor(request, t("opening"))).id}`;
    } catch (error) {
      showTrouble(error);
    }
  }

  playOn() {
    const { viewer, people, scenes } = this.review;
    const you = viewer ?? scenes[this.turn].to_act;
    const agents = people.seats.map(({ agent }, seat) => (seat === you ? null : (agent ?? this.advisor)));
    this.open("table", { turn: this.turn, agents, advisor: this.advisor, name: settings.name }, "table");
  }

  goTo(turn) {
    const { id, scenes, people, viewer, log, downloadable } = this.review;
    this.turn = Math.max(0, Math.min(Math.trunc(turn), this.turns));
    const scene = scenes[this.turn];
    const result = scene.payoffs && h("p", { class: "status verdict" }, verdict(scene, people));
    withMotion(this.stage, () =>
      redraw(this.stage, felt(scene, people, viewer ?? people.you ?? 0, { controls: result })),
    );
    this.slider.value = this.turn;
    this.counter.textContent = t("moveOf", this.turn, this.turns);
    this.slider.setAttribute("aria-valuetext", this.counter.textContent);
    const move = log[this.turn - 1];
    if (move) speak(`${seatName(people, move.seat)}: ${say(move.phrase)}`);
    redraw(
      this.actions,
      button("playOn", t("playOn"), () => this.playOn(), { class: "primary", disabled: Boolean(scene.payoffs) }),
      downloadable && h("a", { class: "button", href: `api/reviews/${id}/record`, download: true }, t("download")),
      settings.table && h("a", { class: "button quiet", href: `#/table/${settings.table}` }, t("backToTable")),
    );
    this.drawFindings();
    // Browsers limit how often the address may change, and a slider changes it often.
    clearTimeout(this.timer);
    const address = `#/review/${id}/${viewer ?? "open"}/${this.turn}`;
    this.timer = setTimeout(() => this.signal.aborted || history.replaceState(null, "", address), 150);
  }

  /** The turns that the view has advice for: another seat's advice would give its cards away. */
  get wanted() {
    const { viewer, log } = this.review;
    return range(this.turns).filter((turn) => viewer === null || log[turn].seat === viewer);
  }

  /** One request for each turn, so that none takes long; the turn on show goes first. */
  async analyse() {
    if (this.analysing) return;
    this.analysing = true;
    const missing = () => this.wanted.filter((turn) => !this.judged.has(turn));
    try {
      for (let turns = missing(); turns.length; turns = missing()) {
        const [turn, judged] = [turns.find((each) => each >= this.turn) ?? turns[0], this.judged];
        try {
          const request = post(`reviews/${this.review.id}/advice`, { turn, advisor: this.advisor }, this.signal);
          judged.set(turn, await waitFor(request));
        } catch (error) {
          if (error.status !== BUSY) throw error;
          await new Promise((resume) => setTimeout(resume, BUSY_PAUSE_MS));
        }
        await clickFinished();
        this.drawFindings();
      }
    } catch (error) {
      showTrouble(error, () => this.analyse());
    } finally {
      this.analysing = false;
    }
  }

  drawFindings() {
    const { log, people } = this.review;
    const done = this.wanted.filter((turn) => this.judged.has(turn));
    const cost = (turn) => this.judged.get(turn).cost;
    const costliest = done
      .filter((turn) => cost(turn) >= NEGLIGIBLE)
      .sort((one, other) => cost(other) - cost(one))
      .slice(0, COSTLIEST);
    const line = (kind) => (turn) => {
      const content = moveLine(people, log[turn], turn, costliest.includes(turn) && cost(turn));
      const attributes = { "aria-current": turn === this.turn && "step", tabindex: kind === "log" && -1 };
      return h(
        "li",
        {},
        button(`${kind} ${turn}`, content, () => this.goTo(turn), attributes),
      );
    };
    const costly = costliest.length
      ? h("ol", {}, costliest.map(line("costly")))
      : h("p", { class: "aside" }, t("noCostly"));
    const scrolled = this.findings.querySelector(".log ol")?.scrollTop;
    const byReader = this.listed?.turn === this.turn && Math.abs(scrolled - this.listed.top) > 1;
    redraw(
      this.findings,
      this.advicePanel(),
      panel("costliest", t("costliest"), costly),
      logPanel(range(this.turns).map(line("log"))),
    );
    // New advice leaves the list where the reader put it; a step brings its move into sight.
    const list = this.findings.querySelector(".log ol");
    const current = list?.children[Math.min(this.turn, this.turns - 1)];
    list?.scrollTo(0, byReader ? scrolled : current.offsetTop - (list.clientHeight - current.offsetHeight) / 2);
    if (!byReader) this.listed = { turn: this.turn, top: list?.scrollTop };
    this.drawChart(done, costliest);
  }

  advicePanel() {
    const { log, people, scenes } = this.review;
    const aside = (words) => panel("hint", t("advice"), h("p", { class: "aside" }, words));
    if (this.turn === this.turns) return aside(t(scenes[this.turn].payoffs ? "handOver" : "recordStops"));
    const name = seatName(people, log[this.turn].seat);
    if (!this.wanted.includes(this.turn)) return aside(t("otherSeat", name));
    if (!this.judged.has(this.turn)) return aside(t("advisorThinking"));
    const { advice, made, cost } = this.judged.get(this.turn);
    const summary = h("p", { class: "aside" }, cost >= NEGLIGIBLE ? t("cost", cost.toFixed(2)) : t("noCost"));
    return panel("hint", t("adviceFor", this.turn + 1, name), adviceTable(advice, { made }), summary);
  }

  drawChart(done, costliest) {
    const { log, people, viewer, scenes, game } = this.review;
    const payoffs = done.length === this.wanted.length && scenes.at(-1).payoffs;
    const point = (turn) => [turn, this.judged.get(turn).win_rate];
    const lines = (viewer === null ? range(game.players) : [viewer]).map((seat) => {
      const points = done.filter((turn) => log[turn].seat === seat).map(point);
      return { seat, points: payoffs ? [...points, [this.turns, Number(payoffs[seat] > 0)]] : points };
    });
    const key = ({ seat }) => h("span", { class: "key", "--colour": seatColour(seat) }, seatName(people, seat));
    const progress = done.length < this.wanted.length && t("analysing", done.length + 1, this.wanted.length);
    const [marks, goTo] = [costliest.map(point), (turn) => this.goTo(turn)];
    redraw(
      this.chart,
      h("div", { class: "legend" }, h("h2", {}, t("chance")), lines.map(key), progress && h("i", {}, progress)),
      graph({ lines, marks, turns: this.turns, current: this.turn, goTo }),
    );
  }
}
