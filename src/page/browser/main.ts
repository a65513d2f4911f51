import { ADDRESS_NAMES } from "../model/address.js";
import { watchButtons } from "./buttons.js";
import { find, isSelecting } from "./dom.js";
import { fileAnswers } from "./file.js";
import { watchNavigation } from "./navigation.js";
import { Screen, showTrouble } from "./screen.js";
import { serverAnswers } from "./server.js";

const LEAST_REFRESH_MS = 15_000;
/** An open page takes at most about a twentieth of a server's time, however large the book. */
const REST_FOR_EACH_MS = 20;

async function start(): Promise<void> {
  const isLive = document.body.dataset.source === "server";
  document.body.classList.add("scripted");
  moveQueryToHash();
  const screen = new Screen(isLive ? serverAnswers : await fileAnswers());
  watchNavigation(screen);
  watchButtons(screen);
  addEventListener("beforeprint", () => screen.drawList({ isPrinted: true }));
  addEventListener("afterprint", () => screen.drawList({ isPrinted: false }));
  const startedAt = performance.now();
  await screen.show();
  if (isLive) keepFresh(screen, startedAt);
}

/** `?finding=unknown` is what a person would write. */
function moveQueryToHash(): void {
  const known = [...new URLSearchParams(location.search)].filter(([name]) => ADDRESS_NAMES.includes(name));
  if (known.length > 0)
    history.replaceState(null, "", `${location.pathname}${location.hash || `#${new URLSearchParams(known)}`}`);
}

function keepFresh(screen: Screen, lastStartedAt: number): void {
  const restMs = Math.max(LEAST_REFRESH_MS, (performance.now() - lastStartedAt) * REST_FOR_EACH_MS);
  setTimeout(async () => {
    const startedAt = performance.now();
    const isInUse =
      isSelecting() ||
      find("main").ariaBusy === "true" ||
      document.querySelector("input:focus, #overview :focus-visible, #payments :focus-visible");
    if (!document.hidden && !isInUse) {
      screen.forget();
      await screen.show({ isQuiet: !find("#payments").hidden });
    }
    keepFresh(screen, startedAt);
  }, restMs);
}

start().catch((error: unknown) => {
  showTrouble(error);
  find("main").ariaBusy = "false";
});
