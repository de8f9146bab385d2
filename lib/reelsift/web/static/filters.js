// The folder and days that narrow both searches and detections.

import { $ } from "./dom.js";

const form = $("#filters form");
let waiting;

export function current() {
  const { folder, since, until } = Object.fromEntries(new FormData(form));
  return { folders: folder ? [folder] : [], since: since || null, until: until || null };
}

export function update({ folders }) {
  $("#folders").replaceChildren(...folders.map((folder) => new Option(folder, folder)));
}

export function onChange(listener) {
  const changed = () => {
    const count = [...new FormData(form).values()].filter(Boolean).length;
    $("#filter-count").textContent = count;
    $("#filter-count").hidden = $("[type=reset]", form).hidden = !count;
    listener();
  };
  // A date changes with each digit of its year.
  form.onchange = form.onreset = () => {
    clearTimeout(waiting);
    waiting = setTimeout(changed, 300);
  };
}

form.onsubmit = (event) => event.preventDefault();
$("#filters").open = matchMedia("(min-width: 52rem)").matches;
