// Requests to the server. A failure is an Error whose message is fit to show.

import { $ } from "./dom.js";

let signingIn = null;

export async function request(path, options = {}) {
  const response = await send(path, options);
  if (response.status === 401) {
    await (signingIn ??= signIn());
    return request(path, options);
  }
  if (response.ok) return response;
  const { detail } = await response.json().catch(() => ({}));
  throw new Error(sentence(detail ?? `the server failed (${response.status}); see its log`));
}

export const get = async (path, options) => (await request(path, options)).json();

export function post(path, value, signal) {
  const headers = { "Content-Type": "application/json" };
  return request(path, { method: "POST", headers, body: JSON.stringify(value), signal });
}

/** `version` keeps the browser from showing what it cached of a file that has changed. */
export function mediaUrl(kind, { video, version }, parameters) {
  return `api/${kind}?${new URLSearchParams({ video, ...parameters, version })}`;
}

async function send(path, options) {
  try {
    return await fetch(path, options);
  } catch (error) {
    if (options.signal?.aborted) throw error;
    throw new Error("The server can't be reached. Check that reelsift serve is still running.");
  }
}

// A leading file name or path keeps its case.
const sentence = (text) => `${text.replace(/^[a-z](?=[a-z]* [^:]*(;|$))/, (c) => c.toUpperCase())}.`;

function signIn() {
  const dialog = $("#sign-in");
  dialog.onclose = () => signingIn && dialog.showModal();
  dialog.showModal();
  return new Promise((resolve) => {
    $("form", dialog).onsubmit = async (event) => {
      event.preventDefault();
      const headers = { Authorization: `Bearer ${$("input", dialog).value.trim()}` };
      const response = await send("api/session", { method: "POST", headers }).catch(() => null);
      $(".fault", dialog).textContent = response?.ok ? "" : "The server did not accept that token.";
      if (!response?.ok) return;
      signingIn = null;
      event.target.reset();
      dialog.close();
      resolve();
    };
  });
}
