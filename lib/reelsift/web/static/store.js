// The Store view: what it holds, and which files went wrong.

import { get } from "./api.js";
import { $, counted, fileName, h, notice, timecode } from "./dom.js";

const root = $("#store-view");
const STATUSES = { "": "All videos", partial: "Partly read", refused: "Refused" };
let state;

export const update = (newest) => (state = newest);

export function length(seconds) {
  const [size, unit] = [[3600, "h"], [60, "min"]].find(([least]) => seconds >= least) ?? [1, "s"];
  return `${Number((seconds / size).toFixed(1)).toLocaleString("en")} ${unit}`;
}

export function run() {
  if (!state) return root.replaceChildren(notice("picture", "Nothing to show yet", "This page fills in once the store can be read."));
  const figures = {
    Videos: state.videos, Shots: state.shots, Length: length(state.seconds),
    "Partly read": state.partial, Refused: state.refused, Snapshot: state.snapshot,
  };
  const models = Object.entries(state.models).map(([name, own]) => `${name} (${counted(own.length, "label")})`);
  const names = { Location: state.store, Presets: state.presets.join(", "), Models: models.join(", ") || "None" };
  const terms = (values) => Object.entries(values).map(([name, value]) =>
    h("div", {}, h("dt", {}, name), h("dd", {}, value.toLocaleString("en"))));
  const list = h("div");
  const onchange = ({ target }) => list.replaceChildren(table(target.value));
  root.replaceChildren(
    h("dl", { class: "figures" }, terms(figures)),
    h("dl", { class: "names" }, terms(names)),
    h("select", { "aria-label": "Videos to list", onchange },
      Object.entries(STATUSES).map(([value, name]) => new Option(name, value))),
    list);
  list.append(table(""));
}

function table(status) {
  const [rows, note] = [h("tbody"), h("p", { class: "hint", role: "status" })];
  const fill = async () => {
    [more.hidden, note.textContent] = [true, "Loading…"];
    try {
      const wanted = new URLSearchParams({ offset: rows.children.length, ...(status && { status }) });
      const { videos, total } = await get(`api/videos?${wanted}`);
      rows.append(...videos.map(row));
      [more.hidden, note.textContent] = [rows.children.length >= total, total ? "" : "There are none."];
    } catch (error) {
      note.textContent = error.message;
    }
  };
  const more = h("button", { class: "more", onclick: fill }, "Show more");
  const heads = ["Video", "Status", "Length", "Shots", "Size", "Modified"].map((name) => h("th", {}, name));
  fill();
  return h("div", {}, h("table", {}, h("thead", {}, h("tr", {}, heads)), rows), note, more);
}

function row({ video, status, reason, duration, shots, width, height, modified }) {
  const plain = [duration ? timecode(duration) : "", String(shots), width ? `${width}×${height}` : "", modified];
  return h("tr", {},
    h("td", {}, h("b", {}, fileName(video)), h("small", {}, video), reason && h("small", { class: "fault" }, reason)),
    h("td", {}, h("span", { class: `badge ${status === "ok" ? "good" : "bad"}` }, status)),
    plain.map((value) => h("td", { class: "time" }, value)));
}
