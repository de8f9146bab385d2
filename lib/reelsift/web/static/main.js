// Switching views, and keeping up with the store's snapshots.

import { get } from "./api.js";
import { $, counted } from "./dom.js";
import * as events from "./events.js";
import * as filters from "./filters.js";
import * as player from "./player.js";
import * as search from "./search.js";
import * as store from "./store.js";

const POLL = 5000; // milliseconds
const page = document.body.dataset;

function showView() {
  page.view = ["events", "store"].find((name) => location.hash === `#${name}`) ?? "search";
  for (const link of document.querySelectorAll("nav a")) {
    link.ariaCurrent = link.hash === `#${page.view}` ? "page" : null;
  }
  if (page.view === "events") events.run();
  if (page.view === "store") store.run();
}

async function refresh() {
  try {
    const state = await get("api/status");
    $("#trouble").hidden = true;
    if (String(state.snapshot) === page.snapshot) return;
    page.snapshot = state.snapshot;
    $("#summary").textContent =
      [counted(state.videos, "video"), counted(state.shots, "shot"), store.length(state.seconds)].join(" · ");
    for (const part of [events, filters, player, search, store]) part.update(state);
    if (page.view === "store" || !$("#event-results .card")) showView(); // Hits on show stay put.
  } catch (error) {
    if ($("#trouble").textContent !== error.message) $("#trouble").textContent = error.message;
    $("#trouble").hidden = false;
  }
}

async function poll() {
  if (!document.hidden || !page.snapshot) await refresh();
  setTimeout(poll, POLL);
}

filters.onChange(() => {
  search.run();
  showView();
});
for (const button of document.querySelectorAll("[data-close]")) {
  button.onclick = () => button.closest("dialog").close();
}
addEventListener("hashchange", showView);
await poll();
showView();
