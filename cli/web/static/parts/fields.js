// Form fields, and the choice of a game's options that the lobby and typed positions share.

import { post } from "../api.js";
import { h, range } from "../dom.js";
import { settings } from "../settings.js";
import { say, t } from "../words.js";

export function field(label, control, help) {
  return h("label", { class: "field" }, h("span", {}, label), control, help && h("small", {}, help));
}

/** `choices` are pairs of a value and its words, or plain strings. `changed` gets the value itself. */
export function select(key, choices, current, changed) {
  const pairs = choices.map((choice) => (Array.isArray(choice) ? choice : [choice, choice]));
  const onchange = (event) => changed(pairs[event.target.selectedIndex][0]);
  const options = pairs.map(([value, words]) => h("option", { selected: value === current }, words));
  return h("select", { "data-key": key, onchange }, options);
}

export function textInput(key, value, changed, attributes = {}) {
  const oninput = (event) => changed(event.target.value);
  return h("input", { "data-key": key, value, oninput, autocomplete: "off", spellcheck: "false", ...attributes });
}

export function checkbox(key, label, checked, changed) {
  const onchange = (event) => changed(event.target.checked);
  return h("label", { class: "check" }, h("input", { type: "checkbox", "data-key": key, checked, onchange }), label);
}

export function seatChoices(players) {
  return range(players).map((seat) => [seat, t("seat", seat)]);
}

/** The game that was chosen last; or else the one with the most cards in a hand, which shows the table best. */
export function usualGame(games) {
  const most = Math.max(...games.map((game) => game.sample.length));
  return games.find((game) => game.id === settings.game) ?? games.find((game) => game.sample.length === most);
}

/** A game and the options typed for it. The server checks them, and says how many seats they make. */
export class GameChoice {
  rules = {};
  error = null;
  #asked = 0;

  constructor(game) {
    this.defaults = game.options;
    this.game = game;
  }

  /** `checked` is called when the server has answered a change. The fields stay, so that typing is not disturbed. */
  fields(checked) {
    const change = async (option, text) => {
      if (text.trim() === "" || text === option.value) delete this.rules[option.name];
      else this.rules[option.name] = text;
      const asked = ++this.#asked;
      const answer = await post("game", { env: this.game.id, rules: this.rules }).catch((error) => error);
      if (asked !== this.#asked) return;
      this.error = answer instanceof Error ? say(answer.phrase) : null;
      if (!this.error) this.game = answer;
      checked();
    };
    return this.defaults.map((option) => {
      const [key, value] = [`rule ${option.name}`, this.rules[option.name] ?? option.value];
      const changed = (text) => change(option, String(text));
      if (option.kind !== "flag") {
        const type = option.kind === "number" && { inputmode: "numeric" };
        return field(option.name, textInput(key, value, changed, { maxlength: 200, ...type }), option.allowed);
      }
      const box = checkbox(key, option.name, value === "true", changed);
      return h("div", { class: "field" }, box, h("small", {}, option.allowed));
    });
  }

  /** The agent that was asked for, if this game offers it; or else the one that the server suggests. */
  agent(wanted) {
    return this.game.agents.includes(wanted) ? wanted : this.game.suggested;
  }
}
