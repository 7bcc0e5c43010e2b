// Playing at a table. The server holds the game: each request names the version of it that this page has seen.

import { get, post, STALE } from "../api.js";
import { button, clickFinished, h, redraw, shortcuts } from "../dom.js";
import { clearTrouble, showTrouble, speak, waitFor } from "../notices.js";
import { felt, seatName, verdict } from "../parts/felt.js";
import { checkbox, select } from "../parts/fields.js";
import { Hand } from "../parts/hand.js";
import { withMotion } from "../parts/motion.js";
import { adviceTable, logPanel, moveLine, panel, rulesButton, scorePanel, unseenPanel } from "../parts/panels.js";
import { remember, settings } from "../settings.js";
import { say, t } from "../words.js";

const PAUSE_MS = { slow: 1500, normal: 800, fast: 120 };
const MANY_BUTTONS = 6;
const ILLEGAL = 422;

export async function showTable(page, id) {
  remember({ table: null });
  const table = await waitFor(get(`tables/${id}`, page.signal));
  remember({ table: id });
  new PlayPage(page, table);
}

class PlayPage {
  advice = null;
  suggested = null; // the advice that is picked out
  message = null; // replaces the status until the next change
  sending = false;
  asking = false;
  paused = false;

  constructor({ root, signal }, table) {
    this.signal = signal;
    this.hand = new Hand(
      () => this.note(null),
      () => this.playChosen(),
      signal,
    );
    this.stage = h("div", { class: "stage" });
    this.controls = h("div", { class: "controls" });
    this.side = h("div", { class: "findings" });
    root.className = "room";
    root.append(this.stage, h("aside", {}, this.side, this.preferences(table.people.you !== null)));
    const press = (selector) => () => this.controls.querySelector(selector)?.click();
    const intoHand = () => this.hand.focus();
    const keys = { p: press(".declines"), h: press("[data-key=hint]"), u: press("[data-key=undo]") };
    const cardKeys = { ArrowLeft: intoHand, ArrowRight: intoHand, Escape: () => this.hand.choose([]) };
    shortcuts({ ...keys, ...cardKeys, n: press("[data-key=next]") }, signal);
    document.addEventListener("visibilitychange", () => document.hidden || this.refresh(), { signal });
    this.show(table);
  }

  get yourTurn() {
    return this.table.choices.length > 0;
  }

  get mustPass() {
    return settings.autoPass && this.table.choices.length === 1 && this.table.choices[0].declines;
  }

  /** The moves that are made by choosing cards. Each of the others has a button. */
  get cardMoves() {
    return this.table.choices.filter((move) => move.cards.length);
  }

  show(table) {
    const dealt = table.hand_number !== this.table?.hand_number && !table.log.length;
    if (dealt || table.scene.payoffs) this.hand.chosen.clear();
    Object.assign(this, { table, advice: null, suggested: null, message: null });
    withMotion(this.stage, () => this.drawTable(), dealt);
    this.drawSide();
    const move = table.log.at(-1);
    if (move) speak(`${seatName(table.people, move.seat)}: ${say(move.phrase)}`);
    if (this.yourTurn || table.scene.payoffs) speak(this.status());
    this.schedule();
  }

  /** Agents move one request at a time, so that the page sets the pace. */
  schedule() {
    clearTimeout(this.timer);
    if (this.table.scene.payoffs || this.paused) return;
    const pause = PAUSE_MS[settings.pace] ?? PAUSE_MS.normal;
    if (this.mustPass) this.timer = setTimeout(() => this.play(this.table.choices[0].text), 1.3 * pause);
    else if (!this.yourTurn) this.timer = setTimeout(() => this.send("advance"), pause);
  }

  async refresh() {
    try {
      const table = await get(`tables/${this.table.id}`, this.signal);
      if (table.version > this.table.version) this.show(table);
      else this.schedule();
    } catch (error) {
      showTrouble(error, () => this.refresh());
    }
  }

  async send(action, content = {}) {
    if (this.sending || this.signal.aborted) return;
    const { id, version } = this.table;
    clearTimeout(this.timer);
    this.setSending(true, action);
    try {
      const table = await waitFor(post(`tables/${id}/${action}`, { version, ...content }, this.signal));
      await clickFinished();
      clearTrouble();
      this.show(table);
    } catch (error) {
      if (error.status === STALE) {
        await this.refresh();
        if (action !== "advance") this.note(t("movedOn"));
      } else if (error.status === ILLEGAL) this.note(say(error.phrase), "problem");
      else showTrouble(error, () => this.refresh());
    } finally {
      this.setSending(false);
    }
  }

  setSending(sending, action) {
    this.sending = sending;
    this.stage.setAttribute("aria-busy", sending);
    this.stage.classList.toggle("moving", action === "move");
  }

  play(move) {
    this.send("move", { move });
  }

  playChosen() {
    if (this.yourTurn && this.hand.chosen.size) this.play([...this.hand.chosen].join(" "));
  }

  /** Asking again picks out the next best move. */
  async hint() {
    if (this.advice) {
      this.pick(this.advice[(this.advice.indexOf(this.suggested) + 1) % this.advice.length]);
      return;
    }
    if (this.asking) return;
    const { id, version } = this.table;
    this.asking = true;
    this.note(t("advisorThinking"));
    try {
      const { advice } = await waitFor(post(`tables/${id}/hint`, { version }, this.signal));
      if (version !== this.table.version) return;
      this.advice = advice;
      this.drawSide();
      this.pick(advice[0]);
    } catch (error) {
      this.note(null);
      if (error.status === STALE) this.refresh();
      else showTrouble(error);
    } finally {
      this.asking = false;
    }
  }

  pick(advice) {
    this.suggested = advice;
    this.hand.choose(advice.cards);
    this.note(t("hintIs", say(advice.phrase)));
  }

  async review() {
    try {
      const { id, version } = this.table;
      const review = await waitFor(post(`tables/${id}/review`, { version }, this.signal), t("opening"));
      location.hash = `#/review/${review.id}`;
    } catch (error) {
      if (error.status === STALE) this.refresh();
      else showTrouble(error);
    }
  }

  note(words, kind) {
    this.message = words && { words, kind };
    if (words) speak(words);
    this.drawControls();
  }

  status() {
    const { scene, people } = this.table;
    if (scene.payoffs) return verdict(scene, people);
    if (this.mustPass) return t("passingForYou");
    if (this.yourTurn) return t(this.cardMoves.length ? "chooseCards" : "yourTurn");
    return this.paused ? t("paused") : t("thinking", seatName(people, scene.to_act));
  }

  buttons() {
    const { scene, people, choices, can_undo, game_over } = this.table;
    const act = (action, words, attributes) => button(action, t(words), () => this.send(action), attributes);
    const undo = can_undo && act("undo", "undo", { class: "quiet" });
    if (scene.payoffs) {
      return [
        undo,
        !game_over && act("end", "endGame", { class: "quiet" }),
        button("review", t("reviewHand"), () => this.review()),
        act("next", game_over && this.table.carries_over ? "newGame" : "nextHand", { class: "primary" }),
      ];
    }
    if (people.you === null) {
      const toggle = () => {
        this.paused = !this.paused;
        this.note(null);
        this.schedule();
      };
      return [button("pause", t(this.paused ? "resume" : "pause"), toggle), this.paused && act("advance", "step")];
    }
    if (!this.yourTurn || this.mustPass) return [];
    const wordButton = (move) => {
      const kinds = ["choice", move.declines && "declines", move.text === this.suggested?.text && "suggested"];
      return button(`move ${move.text}`, say(move.phrase), () => this.play(move.text), { class: kinds });
    };
    const play = { class: "primary", disabled: !this.hand.chosen.size };
    return [
      undo,
      button("hint", t("hint"), () => this.hint(), { class: "quiet" }),
      choices.filter((move) => !move.cards.length).map(wordButton),
      this.cardMoves.length > 0 && button("play", t("playCards"), () => this.playChosen(), play),
    ];
  }

  drawControls() {
    const kinds = ["status", this.message?.kind, this.table.scene.payoffs && "verdict"];
    const status = h("p", { class: kinds, tabindex: -1, "data-home": true }, this.message?.words ?? this.status());
    const many = this.table.choices.length - this.cardMoves.length > MANY_BUTTONS;
    redraw(this.controls, status, h("div", { class: ["actions", many && "many"] }, this.buttons()));
  }

  drawTable() {
    const { scene, people, playable } = this.table;
    const choosing = people.you !== null && scene.laying && !scene.payoffs && !scene.places[people.you].last?.held;
    const single = this.cardMoves.length > 0 && this.cardMoves.every((move) => move.cards.length === 1);
    const cards = choosing ? this.hand.draw(scene.places[people.you].cards, playable, single) : undefined;
    const hadFocus = this.controls.contains(document.activeElement);
    this.drawControls();
    const focused = document.activeElement;
    redraw(this.stage, felt(scene, people, people.you ?? 0, { cards, controls: this.controls }));
    if (hadFocus) focused.focus({ preventScroll: true }); // moving the controls to the new felt took the focus away
  }

  drawSide() {
    const { game, scene, people, hand_number, unseen, totals, log, advisor } = this.table;
    const title = h("h1", {}, say(game.name), " ", h("small", {}, t("handNumber", hand_number)));
    redraw(
      this.side,
      h("div", { class: "heading" }, title, rulesButton(game)),
      this.advice && panel("hint", t("adviceOf", advisor), adviceTable(this.advice, { pick: (one) => this.pick(one) })),
      unseen && unseenPanel(unseen, scene.counted),
      scorePanel(people, totals),
      logPanel(log.map((move, index) => h("li", {}, moveLine(people, move, index)))),
    );
    this.side.querySelector(".log ol")?.scrollTo(0, 1e6);
  }

  preferences(seated) {
    const set = (changes) => {
      remember(changes);
      this.drawControls();
      this.schedule();
    };
    const paces = Object.keys(PAUSE_MS).map((pace) => [pace, t(pace)]);
    const pace = select("pace", paces, settings.pace, (pace) => set({ pace }));
    return h(
      "div",
      { class: "preferences" },
      seated && checkbox("autoPass", t("autoPass"), settings.autoPass, (autoPass) => set({ autoPass })),
      h("label", { class: "inline" }, t("pace"), pace),
      seated && h("p", { class: "aside keys" }, t("playKeys")),
    );
  }
}
