// Playing a hit's shot, and the video around it, a clip at a time.

import { mediaUrl, request } from "./api.js";
import { $, timecode } from "./dom.js";
import { addFrame } from "./tray.js";

const STEP = 10; // seconds, for Earlier and Later
const dialog = $("#player");
const video = $("video", dialog);
let longest, answer, position, facts, start, end, loading;

export const update = (state) => (longest = state.longest_clip);

export function play(found, at) {
  [answer, position] = [found, at];
  const hit = found.hits[at];
  facts = found.videos[hit.video];
  $("#player-title").textContent = `${hit.rank}. ${hit.shot}`;
  $("#player-path").textContent = hit.video;
  $("#previous-hit").disabled = !at;
  $("#next-hit").disabled = at === found.hits.length - 1;
  if (!dialog.open) dialog.showModal();
  const from = hit.end - hit.start > longest ? Math.max(hit.start, hit.time - 3) : hit.start;
  load(from, Math.min(hit.end, from + longest));
}

async function load(from, until) {
  stop();
  const { signal } = (loading = new AbortController());
  [start, end] = [Math.max(from, 0), Math.min(until, facts.duration)];
  $("#earlier").disabled = !start;
  $("#later").disabled = end > facts.duration - 0.1;
  $("#use-frame").disabled = $("#add-frame").disabled = !facts.width;
  tick();
  say("Preparing the clip…");
  try {
    const clip = await request(mediaUrl("clip", facts, { start, end }), { signal });
    video.src = URL.createObjectURL(await clip.blob());
    say("");
    video.play().catch(() => {}); // Where autoplay is off, the controls remain.
  } catch (error) {
    if (!signal.aborted) say(`This can't be played. ${error.message}`);
  }
}

function stop() {
  loading?.abort();
  URL.revokeObjectURL(video.src);
  video.removeAttribute("src");
  video.load();
}

// At the very end of a clip, the source already shows the next shot.
const now = () => Math.max(start, Math.min(start + video.currentTime, end - 0.03));
const say = (text) => ($("#player-notice").textContent = text);
const tick = () => ($("#clock").textContent = `${timecode(now())} of ${timecode(facts.duration)}`);

function useFrame(replacing) {
  addFrame(facts, Number(now().toFixed(3)), null, replacing);
  dialog.close();
}

dialog.onclose = stop;
video.ontimeupdate = tick;
video.onerror = () => say("This browser can't play H.264 video.");
$("#earlier").onclick = () => load(start - STEP, Math.max(start, 1));
$("#later").onclick = () => load(end, end + STEP);
$("#previous-hit").onclick = () => play(answer, position - 1);
$("#next-hit").onclick = () => play(answer, position + 1);
$("#use-frame").onclick = () => useFrame(true);
$("#add-frame").onclick = () => useFrame(false);
