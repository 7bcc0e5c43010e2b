// What the page says outside the table: trouble, waiting, and words for a screen reader.

import { Refusal } from "./api.js";
import { button, h } from "./dom.js";
import { say, t } from "./words.js";

const NOTICEABLE_MS = 400;
const LONG_MS = 2500;

/** A banner with the cause, and a way to try again. A request that was given up on leaving a page is no trouble. */
export function showTrouble(error, retry) {
  if (error.name === "AbortError") return;
  if (!(error instanceof Refusal)) throw error;
  const again = () => {
    clearTrouble();
    retry();
  };
  const action = retry ? button("retry", t("retry"), again) : button("dismiss", t("close"), clearTrouble);
  document.getElementById("trouble").replaceChildren(h("p", {}, say(error.phrase)), action);
}

export function clearTrouble() {
  document.getElementById("trouble").replaceChildren();
}

/** Wait for a request, and say what for if it is slow. With no `words`, only a long wait is explained. */
export async function waitFor(request, words) {
  const notice = h("p", {}, h("span", { class: "spinner" }), words ?? t("working"));
  const show = () => document.getElementById("waiting").replaceChildren(notice);
  const explain = () => {
    notice.append(" ", t("compiling"));
    show();
  };
  const timers = [words && setTimeout(show, NOTICEABLE_MS), setTimeout(explain, LONG_MS)];
  try {
    return await request;
  } finally {
    timers.forEach(clearTimeout);
    notice.remove();
  }
}

export function speak(words) {
  const spoken = document.getElementById("spoken");
  spoken.append(h("p", {}, words));
  while (spoken.children.length > 5) spoken.firstChild.remove();
}
