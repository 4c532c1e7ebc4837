// Finding and making elements. Text goes in as text nodes, never as HTML.

/** The element that `selector` matches under `root`, which must be a `kind`. */
export function find<Kind extends Element>(
  root: ParentNode,
  selector: string,
  kind: new () => Kind,
): Kind {
  const found = root.querySelector(selector);
  if (!(found instanceof kind)) throw new Error(`the page has no ${kind.name} at ${selector}`);
  return found;
}

export function element<Tag extends keyof HTMLElementTagNameMap>(
  tag: Tag,
  className: string,
  ...children: (Node | string)[]
): HTMLElementTagNameMap[Tag] {
  const made = document.createElement(tag);
  made.className = className;
  made.append(...children);
  return made;
}

/** Calls `action` at each click of the button that `selector` matches, and returns the button. */
export function onClick(
  root: ParentNode,
  selector: string,
  action: () => unknown,
): HTMLButtonElement {
  const button = find(root, selector, HTMLButtonElement);
  button.addEventListener("click", action);
  return button;
}

/** Lets the browser paint and handle input, between long stretches of work. */
export function breathe(): Promise<void> {
  return new Promise((resolve) => setTimeout(resolve));
}
