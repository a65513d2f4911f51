import type { Markup } from "../view/markup.js";
import { draw, find } from "./dom.js";

let opener: HTMLElement | undefined;

/** The link that gets the keyboard's focus back when the panel closes. */
export function setOpener(link: HTMLElement): void {
  opener = link;
}

/** Not `showModal`: a browser prints only as much of the top layer as fits on one page. */
export function openPanel(content: Markup): void {
  const panel = find<HTMLDialogElement>("#payment");
  draw("#detail", content);
  if (panel.open) return;
  setCovered(true);
  panel.show();
  panel.scrollTop = 0;
}

export function closePanel(): void {
  const panel = find<HTMLDialogElement>("#payment");
  if (!panel.open) return;
  setCovered(false);
  panel.close();
  opener?.focus({ preventScroll: true });
}

export function watchPanel(close: () => void): void {
  const shade = find("#shade");
  find("[data-close]").addEventListener("click", ({ detail }) => detail < 2 && close());
  // The second click of a double-click on a row lands here. A drag out of the panel ends here but is no click on it.
  shade.addEventListener("click", ({ detail }) => detail < 2 && close());
  document.addEventListener("keydown", ({ key }) => key === "Escape" && !shade.hidden && close());
}

function setCovered(isCovered: boolean): void {
  find("main").inert = isCovered;
  find("#shade").hidden = !isCovered;
}
