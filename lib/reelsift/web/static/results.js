// A ranking on the page: its waiting, empty and failed states, its grid and its export.

import { post } from "./api.js";
import { card, navigable, setTabStop } from "./cards.js";
import { $, counted, fileName, h, notice } from "./dom.js";

const PAGE = 48; // hits
const FORMATS = { csv: "CSV", json: "JSON lines", trec: "TREC run", trecvid: "TRECVID", edl: "EDL" };

export class Results {
  #answer = null;
  #cards = [];
  #running = null;

  /** `marks` is given where hits can be marked; its `controls` join the toolbar. */
  constructor(root, marks = null) {
    this.root = root;
    this.marks = marks;
    this.count = h("p", { class: "count", role: "status" });
    this.remark = h("p", { class: "remark", role: "status" });
    this.grouped = h("input", { type: "checkbox", onchange: () => this.#arrange() });
    this.exporter = h("select", { "aria-label": "Export", onchange: () => this.#export() },
      new Option("Export…", ""),
      Object.entries(FORMATS).map(([value, name]) => new Option(name, value)));
    this.tools = h("div", { class: "tools" },
      marks?.controls, h("label", { class: "inline" }, this.grouped, "Group by video"), this.exporter);
    this.body = h("div");
    this.more = h("button", { class: "more", onclick: () => this.#showMore(true) }, "Show more");
    root.append(h("div", { class: "toolbar" }, this.count, this.tools), this.remark, this.body, this.more);
    navigable(root);
  }

  /** Shows `content` in place of hits, and abandons any request under way. */
  show(content, status = "") {
    this.#running?.abort();
    this.#answer = null;
    this.count.textContent = status;
    this.remark.textContent = "";
    this.root.ariaBusy = false;
    this.tools.hidden = this.more.hidden = true;
    this.body.replaceChildren(content);
  }

  /** Shows the hits that `ask(signal)` brings, unless something newer has been asked for. */
  async load(status, ask) {
    const hadFocus = this.root.contains(document.activeElement);
    const blanks = Array.from({ length: 12 }, () => h("li", { class: "blank" }));
    this.show(h("ul", { class: "grid" }, blanks), status);
    this.root.ariaBusy = true;
    const { signal } = (this.#running = new AbortController());
    try {
      const answer = await (await ask(signal)).json();
      if (answer.hits.length) this.#present(answer);
      else this.show(notice("search", "No shot matched", "Try another query, or wider filters."));
      if (hadFocus) $(".frame", this.root)?.focus();
    } catch (error) {
      if (!signal.aborted) this.show(notice("alert", "That didn't work", error.message));
    }
  }

  #present(answer) {
    const { hits, videos } = answer;
    const [check] = ["verified", "detected"].filter((name) => typeof hits[0][name] === "boolean");
    const passed = hits.filter((hit) => hit[check]).length;
    const total = `${counted(hits.length, "hit")} in ${counted(Object.keys(videos).length, "video")}`;
    this.show("", check ? `${total}, ${passed} ${check}` : total);
    if (check && !passed) {
      this.remark.textContent = check === "verified"
        ? "Nothing convincing was found: no hit passed the geometric check. These are the nearest."
        : "Nothing is above this label's threshold. These are the nearest.";
    }
    [this.#answer, this.#cards, this.tools.hidden] = [answer, [], false];
    this.#showMore(false);
    setTabStop(this.#cards[0], true);
    if (this.root.getBoundingClientRect().top < 0) this.root.scrollIntoView();
  }

  #showMore(focusing) {
    const first = this.#cards.length;
    const added = this.#answer.hits.slice(first, first + PAGE);
    this.#cards.push(...added.map((_, n) => card(this.#answer, first + n, this.marks)));
    this.more.hidden = this.#cards.length === this.#answer.hits.length;
    this.#arrange();
    if (focusing) $(".frame", this.#cards[first]).focus();
  }

  #arrange() {
    const grid = (cards) => h("ul", { class: "grid" }, cards);
    if (!this.grouped.checked) return this.body.replaceChildren(grid(this.#cards));
    const groups = Map.groupBy(this.#cards, (_, at) => this.#answer.hits[at].video);
    this.body.replaceChildren(...[...groups].flatMap(([video, cards]) => [
      h("h3", {}, fileName(video), h("small", {}, `${counted(cards.length, "hit")} · ${video}`)),
      grid(cards),
    ]));
  }

  async #export() {
    const format = this.exporter.value;
    this.exporter.value = "";
    // The file agrees with the marks on screen, even before they are used to refine.
    const kept = this.#answer.hits.filter((hit) => this.marks?.of(hit) !== "wrong");
    try {
      const hits = kept.map((hit, at) => ({ ...hit, rank: at + 1 }));
      const response = await post("api/export", { format, hits });
      const [, download] = response.headers.get("Content-Disposition").split('"');
      const href = URL.createObjectURL(await response.blob());
      h("a", { href, download }).click();
      URL.revokeObjectURL(href);
    } catch (error) {
      this.remark.textContent = `Nothing was exported. ${error.message}`;
    }
  }
}
