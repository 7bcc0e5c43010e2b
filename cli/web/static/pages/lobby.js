// Choosing a game, a seat and the opponents.

import { get, post } from "../api.js";
import { h, range, redraw } from "../dom.js";
import { waitFor } from "../notices.js";
import { fan } from "../parts/cards.js";
import { field, GameChoice, seatChoices, select, textInput, usualGame } from "../parts/fields.js";
import { rulesButton } from "../parts/panels.js";
import { remember, settings } from "../settings.js";
import { say, t } from "../words.js";

// Kept while other pages are shown, and when the language changes.
const form = { choice: null, seat: 0, opponents: null, bySeat: {}, advisor: null, seed: "", more: false };

export async function showLobby({ root, signal }) {
  const { games } = await waitFor(get("games", signal));
  const known = (id) => games.find((game) => game.id === id);
  if (!known(form.choice?.game.id)) form.choice = new GameChoice(usualGame(games));
  form.choice.game.agents = known(form.choice.game.id).agents; // a run may have finished meanwhile

  const setup = h("form", { class: "panel setup", onsubmit: deal });
  const [heading, seating] = [h("div", { class: "heading" }), h("div", { class: "seating" })];
  const problem = h("p", { class: "problem", role: "alert" });
  const submit = h("button", { class: "primary large", "data-key": "deal" }, t("deal"));
  const agentAt = (seat) => form.choice.agent(form.bySeat[seat] ?? form.opponents);

  async function deal(event) {
    event.preventDefault();
    if (submit.ariaDisabled) return;
    const { game, rules } = form.choice;
    const agents = range(game.players).map((seat) => (seat === form.seat ? null : agentAt(seat)));
    const people = { agents, advisor: form.choice.agent(form.advisor), name: settings.name };
    submit.ariaDisabled = "true";
    try {
      const request = post("tables", { env: game.id, rules, seed: form.seed.trim() || null, ...people }, signal);
      location.hash = `#/table/${(await waitFor(request, t("dealing"))).id}`;
    } catch (error) {
      if (!signal.aborted) problem.textContent = say(error.phrase);
      submit.ariaDisabled = null;
    }
  }

  function drawSeating() {
    const { game, error } = form.choice;
    if (form.seat >= game.players) form.seat = 0;
    const set = (changes) => {
      Object.assign(form, changes);
      drawSeating();
    };
    const seats = [...seatChoices(game.players), [null, t("watch")]];
    const agents = (key, current, changed) => select(key, game.agents, form.choice.agent(current), changed);
    const one = (seat) =>
      field(
        t("seat", seat),
        agents(`agent ${seat}`, agentAt(seat), (agent) => set({ bySeat: { ...form.bySeat, [seat]: agent } })),
      );
    const main = {
      yourSeat: select("seat", seats, form.seat, (seat) => set({ seat })),
      [form.seat === null ? "agents" : "opponents"]: agents("opponents", form.opponents, (opponents) =>
        set({ opponents, bySeat: {} }),
      ),
      yourName: textInput("name", settings.name, (name) => remember({ name }), { maxlength: 40 }),
      advisor: agents("advisor", form.advisor, (advisor) => set({ advisor })),
    };
    const digits = { inputmode: "numeric", pattern: "\\s*[0-9]{0,18}\\s*", placeholder: t("random") };
    const seed = textInput("seed", form.seed, (text) => Object.assign(form, { seed: text }), digits);
    const others = range(game.players).filter((seat) => seat !== form.seat);
    redraw(heading, h("h2", {}, say(game.name)), rulesButton(game));
    redraw(
      seating,
      h(
        "div",
        { class: "fields" },
        Object.entries(main).map(([key, control]) => field(t(key), control)),
      ),
      h(
        "details",
        { open: form.more, ontoggle: (event) => Object.assign(form, { more: event.target.open }) },
        h("summary", { "data-key": "more" }, t("more")),
        h("div", { class: "fields" }, others.map(one), field(t("seed"), seed)),
      ),
    );
    problem.textContent = error ?? "";
  }

  function drawSetup() {
    const options = form.choice.fields(drawSeating);
    const optionFields = h("fieldset", {}, h("legend", {}, t("options")), h("div", { class: "fields" }, options));
    redraw(setup, heading, seating, options.length > 0 && optionFields, problem, submit);
    drawSeating();
  }

  function tile(game) {
    const onchange = () => {
      form.choice = new GameChoice(game);
      remember({ game: game.id });
      drawSetup();
    };
    return h(
      "label",
      { class: "tile" },
      h("input", { type: "radio", name: "game", value: game.id, checked: game.id === form.choice.game.id, onchange }),
      h("span", { class: "sample", "aria-hidden": "true" }, fan(game.sample)),
      h("span", { class: "about" }, h("b", {}, say(game.name)), h("span", {}, say(game.summary))),
    );
  }

  const back = settings.table && h("a", { class: "button", href: `#/table/${settings.table}` }, t("backToTable"));
  root.className = "lobby";
  root.append(
    h("div", { class: "heading" }, h("h1", { id: "title" }, t("chooseGame")), back),
    h("div", { class: "tiles", role: "radiogroup", "aria-labelledby": "title" }, games.map(tile)),
    setup,
  );
  drawSetup();
}
