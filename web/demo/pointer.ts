// Mouse, pen and touch input on a picture, as taps, drags and pinches.

/** A place on the picture, in widths of it from its centre. `y` grows downwards. */
export interface Point {
  x: number;
  y: number;
}

export interface Gestures {
  press?(at: Point): void;
  /** A press that ended about where it began. */
  tap?(at: Point, event: PointerEvent): void;
  /** One finger moved, or the middle of two did while their gap grew `spread` times. */
  drag?(from: Point, to: Point, spread: number): void;
}

/** How far a pointer may wander, in widths, and still tap. */
const TAP_SLACK = 0.015;

export function locate(target: HTMLElement, event: MouseEvent): Point {
  const { left, top, width, height } = target.getBoundingClientRect();
  return {
    x: (event.clientX - left - width / 2) / width,
    y: (event.clientY - top - height / 2) / width,
  };
}

const distance = (a: Point, b: Point) => Math.hypot(a.x - b.x, a.y - b.y);
const middle = (a: Point, b: Point) => ({ x: (a.x + b.x) / 2, y: (a.y + b.y) / 2 });

export function watchPointers(target: HTMLElement, gestures: Gestures): void {
  const pressed = new Map<number, Point>();
  let travelled = 0;

  target.addEventListener("pointerdown", (event) => {
    if (event.button !== 0) return;
    target.setPointerCapture(event.pointerId);
    travelled = pressed.size === 0 ? 0 : Infinity;
    pressed.set(event.pointerId, locate(target, event));
    gestures.press?.(locate(target, event));
  });
  target.addEventListener("pointermove", (event) => {
    const [from, to] = [pressed.get(event.pointerId), locate(target, event)];
    if (!from) return;
    pressed.set(event.pointerId, to);
    travelled += distance(from, to);
    const other = [...pressed.values()].find((point) => point !== to);
    if (other)
      gestures.drag?.(
        middle(from, other),
        middle(to, other),
        distance(to, other) / (distance(from, other) || 1),
      );
    else gestures.drag?.(from, to, 1);
  });
  target.addEventListener("pointerup", (event) => {
    if (pressed.delete(event.pointerId) && travelled < TAP_SLACK)
      gestures.tap?.(locate(target, event), event);
  });
  target.addEventListener("pointercancel", (event) => pressed.delete(event.pointerId));
}
