// Pictures for the filters: the visitor's own, and one that is drawn here.

import { element, find, onClick } from "./dom.js";
import { uniform } from "./numbers.js";

/** Gives its pixels, with no side longer than `limit`. */
export type Picture = (limit: number) => ImageData;

/** The longest side that is kept of a photo. */
export const MAX_SIDE = 1024;

function blank(width: number, height: number): CanvasRenderingContext2D {
  const canvas = Object.assign(element("canvas", ""), { width, height });
  const context = canvas.getContext("2d", { willReadFrequently: true });
  if (!context) throw new Error("the browser has no room for another canvas");
  return context;
}

const pixelsOf = (context: CanvasRenderingContext2D) =>
  context.getImageData(0, 0, context.canvas.width, context.canvas.height);

/** A copy on white, shrunk to fit `limit`. */
function fitted(source: HTMLImageElement | HTMLCanvasElement, limit: number) {
  const scale = Math.min(1, limit / Math.max(source.width, source.height));
  const side = (length: number) => Math.max(1, Math.round(length * scale));
  const [width, height] = [side(source.width), side(source.height)];
  const context = blank(width, height);
  context.fillStyle = "white";
  context.fillRect(0, 0, width, height);
  context.imageSmoothingQuality = "high";
  context.drawImage(source, 0, 0, width, height);
  return context;
}

/** An `<img>` reads whatever the browser can show, SVG too, and turns a photo upright. */
async function decode(file: File): Promise<Picture> {
  const image = new Image();
  try {
    await new Promise((resolve, reject) => {
      image.onload = resolve;
      image.onerror = reject;
      image.src = URL.createObjectURL(file);
    });
    const { canvas } = fitted(image, MAX_SIDE);
    return (limit) => pixelsOf(fitted(canvas, limit));
  } finally {
    URL.revokeObjectURL(image.src);
  }
}

/** Calls `onPicture` with each that is picked in `section`, or dropped or pasted on the page. */
export function receivePictures(section: HTMLElement, onPicture: (picture: Picture) => void): void {
  const input = find(section, "input[type=file]", HTMLInputElement);
  const refusal = find(section, ".refusal", HTMLElement);
  let latest: File | undefined;

  async function receive(file: File): Promise<void> {
    latest = file;
    const picture = await decode(file).catch(() => undefined);
    // A large file may finish after a small one that came later.
    if (file !== latest) return;
    refusal.textContent = picture ? "" : `${file.name} is not a picture that this browser can read.`;
    if (picture) onPicture(picture);
    (picture ? find(section, ".viewport", HTMLElement) : refusal).scrollIntoView({ block: "nearest" });
  }

  function take(event: Event, files: FileList | null | undefined): void {
    if (!files?.[0]) return;
    event.preventDefault();
    void receive(files[0]);
  }

  onClick(section, ".pick", () => input.click());
  onClick(section, ".restart", () => {
    latest = undefined;
    refusal.textContent = "";
  });
  input.addEventListener("change", (event) => {
    take(event, input.files);
    // Otherwise picking the same file again would be no change.
    input.value = "";
  });
  document.addEventListener("paste", (event) => {
    if (!(event.target instanceof HTMLTextAreaElement)) take(event, event.clipboardData?.files);
  });
  // The whole page takes a drop, since the browser would leave it for a file that missed.
  document.addEventListener("dragover", (event) => {
    if (!event.dataTransfer?.types.includes("Files")) return;
    event.preventDefault();
    section.classList.add("is-drop-target");
  });
  document.addEventListener("dragleave", () => section.classList.remove("is-drop-target"));
  document.addEventListener("drop", (event) => {
    section.classList.remove("is-drop-target");
    take(event, event.dataTransfer?.files);
  });
}

/** A sun behind striped hills. Stripes make points in a spectrum, edges make rays, and specks a haze. */
export const sunset: Picture = (width) => {
  const height = 0.75 * width;
  const context = blank(width, height);
  context.scale(width / 400, width / 400);
  const sky = context.createLinearGradient(0, 0, 0, 220);
  ["#1d1747", "#7a4fa8", "#ff9470"].forEach((colour, at) => sky.addColorStop(at / 2, colour));
  context.fillStyle = sky;
  context.fillRect(0, 0, 400, 300);
  context.fillStyle = "#f5d38a";
  context.arc(255, 120, 58, 0, 2 * Math.PI);
  context.fill();

  const hills = [
    { peak: 95, top: 105, angle: 0.6, pitch: 7, ground: "#2c2843", thread: "#aaa0ff" },
    { peak: 330, top: 160, angle: -0.9, pitch: 11, ground: "#4a1d33", thread: "#ff9470" },
    { peak: 170, top: 225, angle: 1.45, pitch: 5, ground: "#0e2a2a", thread: "#86dcb0" },
  ];
  for (const { peak, top, angle, pitch, ground, thread } of hills) {
    context.save();
    context.clip(new Path2D(`M${peak} ${top}L${peak + 260} 300H${peak - 260}z`));
    context.fillStyle = ground;
    context.fillRect(0, 0, 400, 300);
    context.rotate(angle);
    context.fillStyle = thread;
    for (let x = -500; x < 500; x += pitch) context.fillRect(x, -500, pitch / 2.5, 1000);
    context.restore();
  }

  const pixels = pixelsOf(context);
  for (const place of uniform(1, Math.floor((width * height) / 300), 0, width * height)) {
    pixels.data.fill(255, 4 * Math.floor(place), 4 * Math.floor(place) + 3);
  }
  return pixels;
};
