// The Search view: pictures or words, with marks and filters, make a request.

import { request } from "./api.js";
import { $, counted, h, isPlainKey, notice, offer } from "./dom.js";
import * as filters from "./filters.js";
import { Results } from "./results.js";
import * as tray from "./tray.js";

const words = $("#words");
const marked = new Map(); // by shot, in the order of marking
const keyOf = (hit) => JSON.stringify([hit.video, hit.shot]);
const refine = h("button", { class: "primary", onclick: () => run() });
const forget = h("button", { class: "quiet", onclick: () => run(true) }, "Clear marks");
let text = ""; // of the hits on show; empty if they came from pictures
let textPreset;

const marks = {
  controls: [forget, refine],
  of: (hit) => marked.get(keyOf(hit))?.verdict,
  toggle(hit, verdict) {
    const isNew = this.of(hit) !== verdict;
    marked.delete(keyOf(hit));
    if (isNew) marked.set(keyOf(hit), { hit, verdict });
    countMarks();
  },
};
const results = new Results($("#search-results"), marks);

function countMarks() {
  refine.textContent = `Refine with ${counted(marked.size, "mark")}`;
  refine.hidden = forget.hidden = !marked.size;
}

export function update(state) {
  [textPreset] = state.text_presets;
  words.disabled = !textPreset;
  $("#no-words").hidden = Boolean(textPreset);
  offer($("#preset"), state.picture_presets, "instances");
  $("#preset-field").hidden = state.picture_presets.length < 2;
}

export function run(isNewQuery = false) {
  if (isNewQuery) marked.clear();
  countMarks();
  $("#tray").classList.toggle("unused", Boolean(text));
  if (!text && tray.isEmpty()) {
    const advice = "Drop or paste a picture of an object, and mark the part that matters. " +
      "Every shot that shows it will appear here.";
    return results.show(notice("picture", "What are you looking for?", advice));
  }
  results.load("Searching…", async (signal) => {
    const { pictures, files } = text ? { files: [] } : await tray.parts();
    const judged = (wanted) =>
      [...marked.values()].filter(({ verdict }) => verdict === wanted).map(({ hit }) => hit);
    const sought = text ? { text, preset: textPreset } : { pictures, preset: $("#preset").value || null };
    const query = { ...sought, ...filters.current(), right: judged("right"), wrong: judged("wrong") };
    const body = new FormData();
    body.append("query", JSON.stringify(query));
    for (const file of files) body.append("files", file);
    return request("api/search", { method: "POST", body, signal });
  });
}

function searchFor(given, isNewObject = false) {
  const isNewQuery = isNewObject || given !== text;
  words.value = text = given;
  run(isNewQuery);
}

tray.onChange((isNewObject) => searchFor("", isNewObject));
$("#preset").onchange = () => run();
$("#query").onsubmit = (event) => {
  event.preventDefault();
  searchFor(words.value.trim());
};
$("#search-results").addEventListener("keydown", (event) => {
  if (event.key.toLowerCase() === "r" && isPlainKey(event) && marked.size) run();
});
run();
