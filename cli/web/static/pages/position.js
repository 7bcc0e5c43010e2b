// Advice for a position that is typed in from a real game.

import { get, post } from "../api.js";
import { h, redraw } from "../dom.js";
import { speak, waitFor } from "../notices.js";
import { felt } from "../parts/felt.js";
import { field, GameChoice, seatChoices, select, textInput, usualGame } from "../parts/fields.js";
import { adviceTable, panel } from "../parts/panels.js";
import { say, t } from "../words.js";

// Kept while other pages are shown, and when the language changes.
const form = { choice: null, seat: 0, advisor: null, hand: "", shown: "", moves: "", answer: null };

export async function showPosition({ root, signal }) {
  const { games } = await waitFor(get("games", signal));
  const known = (id) => games.find((game) => game.id === id);
  if (!known(form.choice?.game.id)) form.choice = new GameChoice(usualGame(games));

  const setup = h("form", { class: "panel setup", onsubmit: ask });
  const seating = h("div", { class: "fields" });
  const result = h("div", { class: "answer" });
  const problem = h("p", { class: "problem", role: "alert" });
  const submit = h("button", { class: "primary large", "data-key": "ask" }, t("askAdvice"));
  const keep = (name) => (value) => Object.assign(form, { [name]: value });

  async function ask(event) {
    event.preventDefault();
    if (submit.ariaDisabled) return;
    const { seat, hand, shown, choice } = form;
    const moves = form.moves.split(/[,;\n，；、]/).filter((move) => move.trim());
    const content = { env: choice.game.id, rules: choice.rules, seat, hand, shown, moves };
    submit.ariaDisabled = "true";
    problem.textContent = "";
    try {
      const request = post("advice", { ...content, advisor: choice.agent(form.advisor) }, signal);
      form.answer = await waitFor(request, t("advisorThinking"));
      speak(t("hintIs", say(form.answer.advice[0].phrase)));
    } catch (error) {
      if (signal.aborted) return;
      form.answer = null;
      problem.textContent = say(error.phrase);
    }
    submit.ariaDisabled = null;
    drawAnswer();
    if (form.answer) result.firstChild.scrollIntoView({ block: "nearest" });
  }

  function drawAnswer() {
    if (!form.answer) {
      redraw(result, h("p", { class: "empty" }, t("positionEmpty")));
      return;
    }
    const { scene, people, advice, advisor } = form.answer;
    const stage = h("div", { class: "stage" }, felt(scene, people, people.you));
    redraw(result, panel("hint", t("adviceOf", advisor), adviceTable(advice)), stage);
  }

  function drawSeating() {
    const { game, error } = form.choice;
    if (form.seat >= game.players) form.seat = 0;
    redraw(
      seating,
      field(t("yourSeat"), select("seat", seatChoices(game.players), form.seat, keep("seat"))),
      field(t("advisor"), select("advisor", game.agents, form.choice.agent(form.advisor), keep("advisor"))),
    );
    problem.textContent = error ?? "";
  }

  function drawSetup() {
    const names = games.map((game) => [game.id, say(game.name)]);
    const chosen = (id) => {
      Object.assign(form, { choice: new GameChoice(known(id)), answer: null });
      drawSetup();
    };
    const options = form.choice.fields(drawSeating);
    const oninput = (event) => keep("moves")(event.target.value);
    const moves = h("textarea", { "data-key": "moves", rows: 3, maxlength: 5000, spellcheck: "false", oninput });
    moves.value = form.moves;
    const hand = textInput("hand", form.hand, keep("hand"), { maxlength: 500, required: true });
    redraw(
      setup,
      field(t("game"), select("game", names, form.choice.game.id, chosen)),
      seating,
      field(t("handField"), hand, t("handHelp")),
      field(t("shownField"), textInput("shown", form.shown, keep("shown"), { maxlength: 500 }), t("shownHelp")),
      field(t("movesField"), moves, t("movesHelp")),
      options.length > 0 && h("details", {}, h("summary", {}, t("options")), h("div", { class: "fields" }, options)),
      problem,
      submit,
    );
    drawSeating();
    drawAnswer();
  }

  root.className = "position";
  root.append(
    h("div", { class: "title" }, h("h1", {}, t("positionTitle")), h("p", { class: "aside" }, t("positionAbout"))),
    setup,
    result,
  );
  drawSetup();
}
