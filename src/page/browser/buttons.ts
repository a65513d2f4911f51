import { messageOf } from "@haia-trace/core/errors";
import { counted } from "@haia-trace/core/text";
import type { DownloadName } from "../model/downloads.js";
import { currentAddress, type Screen } from "./screen.js";
import { acknowledge } from "./server.js";

const SHOWN_MS = 2500;

/** Copying, downloading and acknowledging. */
export function watchButtons(screen: Screen): void {
  const list = (name: string): Promise<Blob> => screen.answers.download(name as DownloadName, currentAddress());
  document.addEventListener("click", ({ target }) => {
    if (!(target instanceof HTMLButtonElement)) return;
    const { copy, copyReferences, download } = target.dataset;
    if (copy !== undefined) void perform(target, () => copyText(copy, "Copied"));
    if (download !== undefined) void perform(target, async () => save(await list(download), download));
    if (copyReferences === undefined) return;
    void perform(target, async () => {
      const text = await (await list("references.txt")).text();
      return text === ""
        ? "None has a reference"
        : copyText(text, `Copied ${counted(text.split("\n").length - 1, "reference")}`);
    });
  });
  document.addEventListener("submit", (event) => {
    event.preventDefault();
    void submitAcknowledgement(event.target as HTMLFormElement, screen);
  });
}

/** The button itself says how it went. */
async function perform(button: HTMLButtonElement, action: () => Promise<string>): Promise<void> {
  if (button.ariaBusy === "true") return;
  button.dataset.label ??= button.textContent ?? "";
  button.ariaLive = "polite";
  button.ariaBusy = "true";
  try {
    button.textContent = await action();
    setTimeout(() => button.replaceChildren(button.dataset.label ?? ""), SHOWN_MS);
  } catch (error) {
    button.textContent = `Failed: ${messageOf(error)}`;
  }
  button.ariaBusy = "false";
}

async function copyText(text: string, done: string): Promise<string> {
  if (!isSecureContext) throw new Error("browsers copy only over https");
  await navigator.clipboard.writeText(text);
  return done;
}

function save(blob: Blob, name: string): string {
  const link = Object.assign(document.createElement("a"), { href: URL.createObjectURL(blob), download: name });
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 60_000);
  return "Downloaded";
}

async function submitAcknowledgement(form: HTMLFormElement, screen: Screen): Promise<void> {
  const { finding } = form.dataset;
  if (finding === undefined) return;
  try {
    await acknowledge(finding, String(new FormData(form).get("note") ?? "").trim());
  } catch (error) {
    form.querySelector("[role=alert]")?.replaceChildren(`Not acknowledged: ${messageOf(error)}`);
    return;
  }
  screen.forget();
  await screen.show();
}
