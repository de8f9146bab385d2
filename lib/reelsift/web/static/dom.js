// Building elements, and wording numbers. Strings only ever become text nodes, never markup.

export const $ = (selector, root = document) => root.querySelector(selector);

const SVG_TAGS = new Set(["svg", "use", "polygon"]);

export function h(tag, attributes = {}, ...children) {
  const element = SVG_TAGS.has(tag)
    ? document.createElementNS("http://www.w3.org/2000/svg", tag)
    : document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") element[name] = value;
    else if (value !== false) element.setAttribute(name, value);
  }
  element.append(...children.flat().filter(Boolean));
  return element;
}

export const icon = (name) => h("svg", { class: "icon" }, h("use", { href: `#i-${name}` }));

export function iconButton(name, label, onclick, attributes = {}) {
  const shared = { type: "button", class: `round ${name}`, title: label, "aria-label": label };
  return h("button", { ...shared, onclick, ...attributes }, icon(name));
}

export function notice(symbol, title, text) {
  const attributes = { class: `notice ${symbol}`, role: symbol === "alert" && "alert" };
  return h("div", attributes, icon(symbol), h("h2", {}, title), h("p", {}, text));
}

/** Gives a <select> these options, and keeps its choice if that is still among them. */
export function offer(select, values, preferred) {
  if (JSON.stringify([...select.options].map((o) => o.value)) === JSON.stringify(values)) return;
  const chosen = [select.value, preferred].find((value) => values.includes(value));
  select.replaceChildren(...values.map((value) => new Option(value, value, false, value === chosen)));
}

export function timecode(seconds) {
  const tenths = Math.round(10 * seconds);
  const [hours, minutes] = [Math.floor(tenths / 36000), Math.floor(tenths / 600) % 60];
  const lead = hours ? `${hours}:${String(minutes).padStart(2, "0")}` : minutes;
  return `${lead}:${((tenths % 600) / 10).toFixed(1).padStart(4, "0")}`;
}

export const counted = (n, noun) => `${n.toLocaleString("en")} ${noun}${n === 1 ? "" : "s"}`;
export const fileName = (path) => path.slice(path.lastIndexOf("/") + 1);
export const isPlainKey = (event) => !(event.ctrlKey || event.metaKey || event.altKey);
