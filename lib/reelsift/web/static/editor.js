// Drawing a box or painting a mask. A mask is a canvas that is opaque on the object.

import { $, h } from "./dom.js";

export const SIDE = 1024; // of masks and of frames, in pixels
const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };

const dialog = $("#editor");
const canvas = $("canvas", dialog);
let image, mask, box, stroke;

export function blankMask({ naturalWidth, naturalHeight }) {
  const zoom = SIDE / Math.max(naturalWidth, naturalHeight);
  const [width, height] = [naturalWidth, naturalHeight].map((n) => Math.round(n * zoom) || 1);
  return h("canvas", { width, height });
}

/** Draws `picture` on `target`, dimmed outside `selected`. */
export function drawMasked(target, picture, selected) {
  const { width, height } = Object.assign(target, sizeOf(selected ?? blankMask(picture)));
  const pen = target.getContext("2d");
  if (selected) {
    pen.fillStyle = "#000a";
    pen.fillRect(0, 0, width, height);
    pen.globalCompositeOperation = "destination-out";
    pen.drawImage(selected, 0, 0);
    pen.globalCompositeOperation = "destination-over";
  }
  pen.drawImage(picture, 0, 0, width, height);
  pen.globalCompositeOperation = "source-over";
}

/** Resolves to the new mask, to null for the whole picture, or to undefined if cancelled. */
export function edit(picture, selected) {
  [image, mask, box, stroke] = [picture, blankMask(picture), null, null];
  if (selected) mask.getContext("2d").drawImage(selected, 0, 0);
  drawMasked(canvas, image, selected);
  dialog.returnValue = "";
  dialog.showModal();
  return new Promise((resolve) => {
    dialog.onclose = () => resolve({ done: isBlank() ? null : mask, whole: null }[dialog.returnValue]);
  });
}

const sizeOf = ({ width, height }) => ({ width, height });
const tool = () => $("[name=tool]:checked", dialog).value;
const isBlank = () => !mask.getContext("2d").getImageData(0, 0, mask.width, mask.height).data.some(Boolean);

function pointOf({ clientX, clientY }) {
  const { left, top, width, height } = canvas.getBoundingClientRect();
  return [((clientX - left) / width) * mask.width, ((clientY - top) / height) * mask.height];
}

function setBox(...corners) {
  const [left, top, right, bottom] = (box = corners.map(Math.round));
  const pen = mask.getContext("2d");
  pen.reset();
  pen.fillStyle = "white";
  pen.fillRect(left, top, right - left, bottom - top);
  drawMasked(canvas, image, mask);
  Object.assign(canvas.getContext("2d"), { strokeStyle: "#f5b73b", lineWidth: 4 })
    .strokeRect(left, top, right - left, bottom - top);
}

function paint(from, to) {
  const pen = Object.assign(mask.getContext("2d"), {
    globalCompositeOperation: tool() === "erase" ? "destination-out" : "source-over",
    lineWidth: ($("#brush").value * SIDE) / 100,
    lineCap: "round",
    strokeStyle: "white",
  });
  pen.beginPath();
  pen.moveTo(...from);
  pen.lineTo(to[0] + 0.01, to[1]); // A line of no length would leave no dot.
  pen.stroke();
  drawMasked(canvas, image, mask);
}

canvas.onpointerdown = (event) => {
  canvas.setPointerCapture(event.pointerId);
  stroke = pointOf(event);
  if (tool() === "erase" && isBlank()) setBox(0, 0, mask.width, mask.height);
  if (tool() !== "box") paint(stroke, stroke);
};

canvas.onpointermove = (event) => {
  if (!stroke) return;
  if (tool() === "box") setBox(...stroke, ...pointOf(event));
  else paint(stroke, (stroke = pointOf(event)));
};

canvas.onpointerup = canvas.onpointercancel = () => (stroke = null);

canvas.onkeydown = (event) => {
  if (event.key !== "Enter" && !ARROWS[event.key]) return;
  event.preventDefault();
  if (event.key === "Enter") return dialog.close("done");
  const [x, y] = ARROWS[event.key].map((step) => (step * SIDE) / 50);
  const { width, height } = mask;
  const [left, top, right, bottom] = box ?? [width / 4, height / 4, 0.75 * width, 0.75 * height];
  if (event.shiftKey) setBox(left, top, right + x, bottom + y);
  else setBox(left + x, top + y, right + x, bottom + y);
};

$("#done").onclick = () => dialog.close("done");
$("#whole").onclick = () => dialog.close("whole");
