// The header, and the page that the address names.

import { button, h, redraw } from "./dom.js";
import { clearTrouble, showTrouble } from "./notices.js";
import { showLobby } from "./pages/lobby.js";
import { showTable } from "./pages/play.js";
import { showPosition } from "./pages/position.js";
import { showRecords } from "./pages/records.js";
import { showReview } from "./pages/review.js";
import { remember, settings } from "./settings.js";
import { t } from "./words.js";

// Each page draws itself in `root`, and stops its requests, timers and listeners when `signal` says that it is left.
const PAGES = {
  lobby: { show: showLobby, section: "lobby" },
  table: { show: showTable, section: "lobby" },
  records: { show: showRecords, section: "records" },
  review: { show: showReview, section: "records" },
  position: { show: showPosition, section: "position" },
};
const GONE = 404;

let visit = new AbortController();

function drawHeader(current) {
  const link = (section) => h("a", { href: `#/${section}`, "aria-current": section === current && "page" }, t(section));
  const other = settings.language === "zh" ? "en" : "zh";
  const switchLanguage = () => {
    remember({ language: other });
    route();
  };
  redraw(
    document.getElementById("header"),
    h("a", { class: "brand", href: "#/lobby" }, h("img", { src: "icon.svg", alt: "" }), h("span", {}, "cardgym")),
    h("nav", { "aria-label": t("sections") }, ["lobby", "records", "position"].map(link)),
    button("language", other === "zh" ? "中文" : "English", switchLanguage, { class: "quiet", lang: other }),
  );
}

async function route() {
  visit.abort();
  visit = new AbortController();
  const [name, ...words] = location.hash.slice(2).split("/");
  const page = Object.hasOwn(PAGES, name) ? PAGES[name] : PAGES.lobby;
  const root = h("div");
  document.documentElement.lang = settings.language === "zh" ? "zh-Hans" : "en";
  document.title = `${t(page.section)} · cardgym`;
  clearTrouble();
  drawHeader(page.section);
  document.getElementById("page").replaceChildren(root);
  try {
    await page.show({ root, signal: visit.signal }, ...words.map(encodeURIComponent));
  } catch (error) {
    if (error.status === GONE && words.length) {
      history.replaceState(null, "", `#/${page.section}`);
      await route();
      showTrouble(error);
    } else showTrouble(error, route);
  }
}

addEventListener("hashchange", () => {
  route();
  scrollTo(0, 0);
  document.getElementById("page").focus({ preventScroll: true });
});
route();
