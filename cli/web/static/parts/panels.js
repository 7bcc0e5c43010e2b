// The panels beside a table.

import { button, h } from "../dom.js";
import { amount, percent, say, t } from "../words.js";
import { seatName, signed } from "./felt.js";

export function panel(kind, title, ...content) {
  return h("section", { class: ["panel", kind] }, title && h("h2", {}, title), content);
}

/** With `marked`, a rank stands out while all four of its cards are unseen. */
export function unseenPanel(ranks, marked) {
  const entry = ({ rank, count }) =>
    h(
      "div",
      { class: !count && "none" },
      h("dt", {}, say(rank)),
      h("dd", { class: marked && count > 3 && "all" }, count),
    );
  return panel("counter", t("unseen"), h("dl", {}, ranks.map(entry)));
}

export function scorePanel(people, totals) {
  const entry = (total, seat) => h("div", {}, h("dt", {}, seatName(people, seat)), h("dd", {}, signed(total)));
  return panel("score", t("score"), h("dl", {}, totals.map(entry)));
}

/** One line for a move: its number, its seat and its words, and what it cost if that is given. */
export function moveLine(people, move, index, cost) {
  return [
    h("span", { class: "number" }, index + 1),
    h("span", { class: "mover" }, seatName(people, move.seat)),
    h("span", { class: ["made", move.declines && "declines"] }, say(move.phrase)),
    cost && h("span", { class: "amount loss" }, amount(-cost, true)),
  ];
}

export function logPanel(lines) {
  const list = h("ol", { tabindex: 0, "data-key": "log", "aria-label": t("moves") }, lines);
  return panel("log", t("moves"), lines.length ? list : h("p", { class: "aside" }, t("noMoves")));
}

/** The advisor's moves. `made` is the text of the one that was played; with `pick`, each can be pressed. */
export function adviceTable(advice, { made, pick } = {}) {
  const row = (each) => {
    const words = say(each.phrase);
    const tag = each.text === made && h("span", { class: "tag" }, t("played"));
    return h(
      "tr",
      { class: each.text === made && "was-made" },
      h("th", { scope: "row" }, pick ? button(`advice ${each.text}`, words, () => pick(each)) : words, tag),
      h("td", {}, percent(each.probability)),
      h("td", {}, signed(each.payoff, true)),
      h("td", { class: "meter", "--share": each.win_rate }, percent(each.win_rate)),
    );
  };
  const headings = ["move", "probability", "payoff", "winRate"].map((key) => h("th", { scope: "col" }, t(key)));
  return h("table", { class: "advice" }, h("thead", {}, h("tr", {}, headings)), h("tbody", {}, advice.map(row)));
}

export function rulesButton(game) {
  const open = () => {
    const sections = game.sections.map(([heading, text]) => [h("h3", {}, say(heading)), h("p", {}, say(text))]);
    const options = game.options.filter(({ value }) => value).map(({ name, value }) => `${name}=${value}`);
    const dialog = h(
      "dialog",
      { "aria-label": t("rules"), onclose: () => dialog.remove() },
      h(
        "div",
        { class: "heading" },
        h("h2", {}, say(game.name)),
        button("close", t("close"), () => dialog.close()),
      ),
      h("p", {}, say(game.summary)),
      sections,
      options.length > 0 && [h("h3", {}, t("options")), h("p", {}, options.join(" · "))],
    );
    document.getElementById("page").append(dialog);
    dialog.showModal();
  };
  return button("rules", t("rules"), open, { class: "quiet" });
}
