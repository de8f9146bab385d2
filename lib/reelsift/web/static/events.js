// The Events view: what a trained model finds for one of its labels.

import { post } from "./api.js";
import { $, notice, offer } from "./dom.js";
import * as filters from "./filters.js";
import { Results } from "./results.js";

const results = new Results($("#event-results"));
let models = {};
let shown; // the request whose answer is on show

export function update(state) {
  models = state.models;
  offer($("#model"), Object.keys(models));
}

export function run() {
  const model = $("#model").value;
  offer($("#label"), model ? models[model] : []);
  $("#model").disabled = $("#label").disabled = !model;
  if (!model) {
    const advice = "Teach it events or concepts with reelsift train, and their clips will be ranked here.";
    return results.show(notice("play", "This store has no models yet", advice));
  }
  const query = { model, label: $("#label").value, ...filters.current() };
  const wanted = JSON.stringify([query, document.body.dataset.snapshot]);
  if (wanted === shown) return;
  shown = wanted;
  results.load("Scoring the store's videos…", (signal) =>
    post("api/detect", query, signal).catch((error) => {
      if (!signal.aborted) shown = null;
      throw error;
    }));
}

$("#models").onchange = run;
