// Opening a record file, and choosing one of its episodes.

import { get, post, upload } from "../api.js";
import { button, h } from "../dom.js";
import { showTrouble, waitFor } from "../notices.js";
import { signed } from "../parts/felt.js";
import { say, t } from "../words.js";

export async function showRecords({ root, signal }, uploaded) {
  const { file: offered, upload_limit } = await waitFor(get("games", signal));
  const id = uploaded ?? offered;
  const problem = h("p", { class: "problem", role: "alert" });
  const list = h("ol", { class: "episodes" });

  async function send(event) {
    const [file] = event.target.files;
    if (!file) return;
    try {
      if (file.size > upload_limit) problem.textContent = t("tooLarge", upload_limit / 2 ** 20);
      else location.hash = `#/records/${(await waitFor(upload(file, signal), t("opening"))).id}`;
    } catch (error) {
      if (!signal.aborted) problem.textContent = say(error.phrase);
    }
    event.target.value = ""; // so that the same file can be chosen again
  }

  async function open(line) {
    try {
      const review = await waitFor(post(`files/${id}/review`, { line }, signal), t("opening"));
      location.hash = `#/review/${review.id}`;
    } catch (error) {
      showTrouble(error);
    }
  }

  function entry({ line, error, name, moves, payoffs }) {
    const number = h("span", { class: "number" }, t("line", line));
    if (error) return h("li", { class: "bad" }, number, h("span", {}, say(error)));
    const result = h("span", { class: "result" }, payoffs?.map((payoff) => signed(payoff)) ?? t("unfinished"));
    const content = [number, h("b", {}, say(name)), h("span", { class: "aside" }, t("moveCount", moves)), result];
    return h(
      "li",
      {},
      button(`line ${line}`, content, () => open(line)),
    );
  }

  async function listFrom(first) {
    const { name, lines, next } = await waitFor(get(`files/${id}?first=${first}`, signal), t("opening"));
    const entries = lines.map(entry);
    const more = button("more", t("moreLines"), async () => {
      more.remove();
      await listFrom(next).catch((error) => showTrouble(error, () => listFrom(next)));
    });
    if (first === 1) root.append(h("h2", {}, name), list);
    list.append(...entries);
    if (first > 1) entries[0]?.querySelector("button")?.focus();
    if (next) root.append(more);
  }

  root.className = "records";
  root.append(
    h("h1", {}, t("recordsTitle")),
    h("p", { class: "aside" }, t("recordsAbout")),
    h("label", { class: "drop" }, t("chooseFile"), h("input", { type: "file", onchange: send })),
    problem,
  );
  if (id) await listFrom(1);
}
