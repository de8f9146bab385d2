// The query's pictures: files that were chosen, dropped or pasted, and frames of videos.

import { mediaUrl } from "./api.js";
import { $, fileName, h, iconButton, timecode } from "./dom.js";
import { SIDE, blankMask, drawMasked, edit } from "./editor.js";

let pictures = [];
let changed = () => {};

export const isEmpty = () => !pictures.length;

/** `listener(isNewObject)` is called whenever the pictures or their masks change. */
export const onChange = (listener) => (changed = listener);

export async function addFrame(facts, time, outline, replacing) {
  const image = await loaded(mediaUrl("frame", facts, { time, side: SIDE }));
  const mask = image && outline ? outlined(image, outline, facts.width) : null;
  const name = `${fileName(facts.video)} at ${timecode(time)}`;
  add([{ name, frame: { video: facts.video, time }, image, mask }], replacing);
}

/** The `pictures` of a request, and the `files` that they number. */
export async function parts() {
  const [files, described] = [[], []];
  for (const { file, frame, mask } of pictures) {
    const picture = { source: frame ?? files.push(file) - 1 };
    if (mask) {
      const png = await new Promise((resolve) => mask.toBlob(resolve));
      picture.mask = files.push(new File([png], "mask.png")) - 1;
    }
    described.push(picture);
  }
  return { pictures: described, files };
}

async function addFiles(files) {
  const load = async (file) => {
    const url = URL.createObjectURL(file);
    const image = await loaded(url);
    URL.revokeObjectURL(url);
    return { name: file.name, file, image, mask: null };
  };
  if (files.length) add(await Promise.all([...files].map(load)), false);
}

/** Null if the browser can't show it. The server may still read it, as it does TIFF. */
function loaded(url) {
  const image = h("img", { src: url });
  return image.decode().then(() => image, () => null);
}

function outlined(image, outline, width) {
  const mask = blankMask(image);
  const pen = mask.getContext("2d");
  pen.scale(mask.width / width, mask.width / width);
  for (const corner of outline) pen.lineTo(...corner);
  pen.fillStyle = "white";
  pen.fill();
  return mask;
}

function add(added, replacing) {
  const isNewObject = replacing || isEmpty();
  if (replacing) [pictures, $("#tray").textContent] = [[], ""];
  pictures.push(...added);
  $("#tray").append(...added.map(chip));
  location.hash = "search";
  changed(isNewObject);
}

function chip(picture) {
  const [preview, caption] = [h("canvas"), h("span")];
  const draw = () => {
    caption.textContent = !picture.image ? picture.name : picture.mask ? "Change" : "Mark the object";
    if (picture.image) drawMasked(preview, picture.image, picture.mask);
  };
  const onclick = async () => {
    const mask = await edit(picture.image, picture.mask);
    if (mask === undefined) return;
    picture.mask = mask;
    draw();
    changed(false);
  };
  const remove = () => {
    pictures = pictures.filter((each) => each !== picture);
    item.remove();
    $("#files").focus();
    changed(isEmpty());
  };
  const label = { title: picture.name, "aria-label": `Mark the object in ${picture.name}` };
  const item = h("li", {},
    h("button", { type: "button", class: "chip", disabled: !picture.image, onclick, ...label }, preview, caption),
    iconButton("wrong", `Remove ${picture.name}`, remove));
  draw();
  return item;
}

$("#files").onchange = ({ target }) => {
  addFiles([...target.files]);
  target.value = "";
};
document.addEventListener("paste", (event) => addFiles(event.clipboardData.files));
for (const kind of ["dragover", "dragleave", "drop"]) {
  document.addEventListener(kind, (event) => {
    if (!event.dataTransfer.types.includes("Files")) return;
    event.preventDefault();
    document.body.classList.toggle("dropping", kind === "dragover");
    if (kind === "drop") addFiles(event.dataTransfer.files);
  });
}
