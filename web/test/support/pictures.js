// What the drawing tests use in the page.

/** A canvas's pixels as RGBA bytes, whichever kind of context it has. */
export function pixelsOf(canvas) {
  const context = new OffscreenCanvas(canvas.width, canvas.height).getContext("2d");
  context.drawImage(canvas, 0, 0);
  return [...context.getImageData(0, 0, canvas.width, canvas.height).data];
}

/** Draws, and gives the pixels. They are taken before the browser can present and replace them. */
export async function drawn(x, canvas, options) {
  const drawing = ww.draw(x, canvas, options);
  const pixels = pixelsOf(canvas);
  await drawing;
  return pixels;
}

/** The RGBA bytes of a PNG file that is given in base64. */
export async function decodePng(base64) {
  const bytes = Uint8Array.from(atob(base64), (letter) => letter.charCodeAt(0));
  const image = await createImageBitmap(new Blob([bytes]));
  return { width: image.width, pixels: pixelsOf(image) };
}
