// Your own cards, which are chosen by a click, by dragging across them, or by keys.

import { h } from "../dom.js";
import { t } from "../words.js";
import { cardPicture, cardWords, spacing } from "./cards.js";

export class Hand {
  chosen = new Set();
  #cards = [];
  #single = false;
  #focused = null;
  #drag = null;
  #element = null;

  /** `changed` is called when the choice changes, and `submit` on Enter. */
  constructor(changed, submit, signal) {
    this.changed = changed;
    this.submit = submit;
    // On the document, since the table may be drawn anew in the middle of a drag.
    document.addEventListener("pointermove", (event) => this.#dragTo(event), { signal });
    for (const end of ["pointerup", "pointercancel"]) document.addEventListener(end, () => this.#drop(), { signal });
  }

  /** Cards outside `playable` are dimmed. With `single`, choosing a card puts the last one back. */
  draw(cards, playable, single) {
    this.#cards = cards.filter(Boolean);
    this.#single = single;
    this.chosen = new Set(this.#cards.filter((name) => this.chosen.has(name)));
    if (!this.#cards.includes(this.#focused)) this.#focused = this.#cards[0];
    const attributes = { class: ["fan", cards.length < 6 && "few"], role: "toolbar", "aria-label": t("yourCards") };
    const slots = cards.map((name) => this.#slot(name, playable && !playable.includes(name)));
    this.#element = h("div", { ...attributes, ...spacing(cards), onkeydown: (event) => this.#key(event) }, slots);
    this.#mark();
    return this.#element;
  }

  choose(cards) {
    this.chosen = new Set(cards);
    this.#mark();
    this.changed();
  }

  /** The arrow keys lead into the hand from anywhere on the page. */
  focus() {
    this.#element?.querySelector('[tabindex="0"]')?.focus();
  }

  #slot(name, dim) {
    if (!name) return h("span", { class: "slot" }, cardPicture(null));
    const attributes = {
      type: "button",
      class: ["slot", dim && "dim"],
      "aria-label": cardWords(name),
      "data-card": name,
      "data-key": `card ${name}`,
      "data-track": `seat ${name}`,
      onpointerdown: (event) => event.button === 0 && this.#press(name),
      // A click that no pointer made comes from Space, or from a screen reader.
      onclick: (event) => event.detail === 0 && !event.pointerType && this.#toggle(name),
    };
    return h("button", attributes, cardPicture(name));
  }

  #mark() {
    for (const slot of this.#element?.querySelectorAll("button") ?? []) {
      slot.setAttribute("aria-pressed", this.chosen.has(slot.dataset.card));
      slot.tabIndex = slot.dataset.card === this.#focused ? 0 : -1;
    }
  }

  #toggle(name) {
    this.#press(name);
    this.#drop();
  }

  #press(name) {
    this.#focused = name;
    this.#drag = { first: name, before: this.chosen, adding: !this.chosen.has(name) };
    this.#sweep(name);
  }

  #drop() {
    this.#drag = null;
  }

  #dragTo(event) {
    if (!this.#drag) return;
    const slot = document.elementFromPoint(event.clientX, event.clientY)?.closest("[data-card]");
    if (slot) this.#sweep(slot.dataset.card);
  }

  /** Every card from the drag's first to this one is chosen, or put back if the first was chosen. */
  #sweep(name) {
    const { first, before, adding, last } = this.#drag;
    if (name === last) return;
    this.#drag.last = name;
    const ends = [first, name].map((end) => this.#cards.indexOf(end));
    const swept = this.#cards.slice(Math.min(...ends), Math.max(...ends) + 1);
    if (!adding) this.choose([...before].filter((card) => !swept.includes(card)));
    else this.choose(this.#single ? [name] : [...before, ...swept]);
  }

  #key(event) {
    const at = this.#cards.indexOf(this.#focused);
    const to = { ArrowLeft: at - 1, ArrowRight: at + 1, Home: 0, End: -1 }[event.key];
    if (event.key === "Enter") {
      if (!this.chosen.size) this.#toggle(this.#focused);
      else if (!event.repeat) this.submit();
    } else if (to !== undefined) {
      this.#focused = this.#cards.at(to % this.#cards.length);
      this.#mark();
      this.focus();
    } else return;
    event.preventDefault();
    event.stopPropagation();
  }
}
