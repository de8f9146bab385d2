// One hit as a card, and moving among cards by keyboard.

import { mediaUrl, request } from "./api.js";
import { $, fileName, h, icon, iconButton, isPlainKey, timecode } from "./dom.js";
import { play } from "./player.js";
import { addFrame } from "./tray.js";

const SHORTCUTS = { y: ".right", n: ".wrong", s: ".search" };

/** With `marks`, the card can be marked right or wrong. */
export function card(answer, at, marks) {
  const hit = answer.hits[at];
  const facts = answer.videos[hit.video];
  const verdicts = (marks ? ["right", "wrong"] : []).map((verdict) =>
    iconButton(verdict, `Mark ${verdict}`, () => {
      marks.toggle(hit, verdict);
      showMark();
    }));
  const showMark = () => {
    element.dataset.mark = marks?.of(hit) ?? "";
    for (const button of verdicts) button.ariaPressed = button.classList.contains(marks.of(hit));
  };
  const label = `Play hit ${hit.rank}, ${hit.shot}, at ${timecode(hit.time)}`;
  const badge = (hit.verified && "verified") || (hit.detected && "detected");
  const element = h("li", { class: "card" },
    h("button", { class: "frame", "aria-label": label, onclick: () => play(answer, at) },
      facts.width ? frame(hit, facts) : h("span", { class: "absent" }, "Sound only"),
      hit.outline && h("svg", { class: "outline", viewBox: `0 0 ${facts.width} ${facts.height}` },
        h("polygon", { points: hit.outline.join(" ") })),
      h("span", { class: "rank" }, String(hit.rank)),
      h("span", { class: "span time" }, `${timecode(hit.start)} – ${timecode(hit.end)}`),
      icon("play")),
    h("p", { class: "name", title: `${hit.shot} in ${hit.video}` }, h("b", {}, fileName(hit.video)), " ", hit.shot),
    h("div", { class: "facts" },
      h("span", { class: "time", title: "Score" }, hit.score.toPrecision(3)),
      badge && h("span", { class: "badge good" }, badge),
      h("span", { class: "push" }),
      verdicts,
      facts.width && iconButton("search", "Search with this frame", () => addFrame(facts, hit.time, hit.outline, true))));
  showMark();
  setTabStop(element, false);
  return element;
}

function frame(hit, facts) {
  const src = mediaUrl("frame", facts, { time: hit.time });
  const onerror = async ({ target }) => {
    const reason = await request(src).then(() => "", (error) => error.message);
    target.replaceWith(h("span", { class: "absent" }, `No picture. ${reason}`));
  };
  return h("img", { loading: "lazy", src, alt: "", draggable: "false", onerror });
}

/** Tab stops at one card only, so that it does not take hundreds of presses to pass them. */
export function setTabStop(element, isStop) {
  for (const button of element.querySelectorAll("button")) button.tabIndex = isStop ? 0 : -1;
}

export function navigable(container) {
  const cards = () => [...container.querySelectorAll(".card")];
  container.addEventListener("focusin", ({ target }) => {
    const own = target.closest(".card");
    if (own) for (const each of cards()) setTabStop(each, each === own);
  });
  container.addEventListener("keydown", (event) => {
    const own = event.target.closest(".card");
    if (!own || !isPlainKey(event)) return;
    const shortcut = SHORTCUTS[event.key.toLowerCase()];
    if (shortcut) $(shortcut, own)?.click();
    const next = neighbour(cards(), own, event.key);
    if (!next) return;
    event.preventDefault();
    $(".frame", next).focus();
  });
}

function neighbour(cards, own, key) {
  const at = cards.indexOf(own);
  const nearest = (others) => {
    const top = others.find((each) => each.offsetTop !== own.offsetTop)?.offsetTop;
    const gap = (each) => Math.abs(each.offsetLeft - own.offsetLeft);
    return others.filter((each) => each.offsetTop === top).sort((a, b) => gap(a) - gap(b))[0];
  };
  return {
    ArrowLeft: () => cards[at - 1],
    ArrowRight: () => cards[at + 1],
    ArrowUp: () => nearest(cards.slice(0, at).reverse()),
    ArrowDown: () => nearest(cards.slice(at)),
    Home: () => cards[0],
    End: () => cards.at(-1),
  }[key]?.();
}
