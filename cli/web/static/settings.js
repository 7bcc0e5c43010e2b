// What this browser remembers between visits.

const DEFAULTS = {
  language: navigator.language.toLowerCase().startsWith("zh") ? "zh" : "en",
  autoPass: true,
  pace: "normal",
  name: "",
  game: null,
  table: null, // the id of the one that was shown last, if it was still open
};

function stored() {
  try {
    return JSON.parse(localStorage.getItem("cardgym"));
  } catch {
    return null; // storage is blocked, or was edited
  }
}

export const settings = { ...DEFAULTS, ...stored() };

export function remember(changes) {
  Object.assign(settings, changes);
  try {
    localStorage.setItem("cardgym", JSON.stringify(settings));
  } catch {
    // The settings then last as long as the page.
  }
}
