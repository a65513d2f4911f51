import { type Changes, queryWith } from "../model/address.js";
import { CLOSED } from "../view/links.js";
import { find, isSelecting } from "./dom.js";
import { watchForm } from "./form.js";
import { setOpener, watchPanel } from "./panel.js";
import type { Screen } from "./screen.js";

/** Every change of view is a change of address, so reloading, Back and a sent link all work. */
export function watchNavigation(screen: Screen): void {
  const go = (hash: string, replaces = false): Promise<boolean> => {
    if (hash !== (location.hash || "#")) history[replaces ? "replaceState" : "pushState"](null, "", hash);
    return screen.show();
  };
  const change = (changes: Changes, replaces?: boolean): void =>
    void go(`#${queryWith(new URLSearchParams(location.hash.slice(1)), changes)}`, replaces);

  watchForm((changes, isRevision) => change({ ...changes, page: undefined }, isRevision));
  watchPanel(() => change(CLOSED));
  addEventListener("popstate", () => void screen.show());
  document.addEventListener("click", async (event) => {
    const link = clickedLink(event);
    if (!link) return;
    const hash = link.getAttribute("href") ?? "#";
    if (link.closest("main")) setOpener(link);
    const arrive = arrivalFrom(link, hash);
    if (await go(hash)) arrive();
  });
}

function clickedLink(event: MouseEvent): HTMLElement | undefined {
  const { target, detail, ctrlKey, metaKey, shiftKey } = event;
  if (!(target instanceof Element) || ctrlKey || metaKey || shiftKey) return undefined;
  const direct = target.closest<HTMLElement>('a[href^="#"]');
  if (direct) event.preventDefault();
  // The first click of a double-click has moved something else under the pointer.
  if (detail > 1 && !direct?.matches("[data-turn]")) return undefined;
  if (direct || isSelecting()) return direct ?? undefined;
  return target.closest("#payments td:not(.reference)")?.parentElement?.querySelector("a") ?? undefined;
}

/** Where the view and the keyboard's focus go, once the link's address is drawn and the link itself is gone. */
function arrivalFrom(link: HTMLElement, hash: string): () => void {
  const { stay } = link.dataset;
  const region = link.closest<HTMLElement>("#overview, #payments");
  if (new URLSearchParams(hash.slice(1)).has("operation")) return () => find("#payment").scrollTo(0, 0);
  if (!region) return () => {};
  if (stay === undefined) return showList;
  const top = region.getBoundingClientRect().top;
  return () => {
    // What is above the region may have changed its height.
    scrollBy(0, region.getBoundingClientRect().top - top);
    (region.querySelector<HTMLElement>(`[data-stay="${CSS.escape(stay)}"]`) ?? region).focus({ preventScroll: true });
  };
}

function showList(): void {
  const list = find("#payments");
  list.scrollIntoView();
  (list.querySelector<HTMLElement>("tbody a") ?? list).focus();
}
