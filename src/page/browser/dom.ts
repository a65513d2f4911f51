import type { Content } from "../view/markup.js";
import { html } from "../view/markup.js";

const drawn = new WeakMap<Element, string>();

export function find<Found extends Element = HTMLElement>(selector: string): Found {
  const found = document.querySelector<Found>(selector);
  if (!found) throw new Error(`the page has no ${selector}`);
  return found;
}

/** What has not changed is left alone, so that focus, a selection and an opened event survive a refresh. */
export function draw(selector: string, content: Content): void {
  const [element, { source }] = [find(selector), html`${content}`];
  if (drawn.get(element) === source) return;
  element.innerHTML = source;
  drawn.set(element, source);
}

export function isSelecting(): boolean {
  return getSelection()?.isCollapsed === false;
}
