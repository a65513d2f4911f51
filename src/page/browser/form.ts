import type { Address, Changes } from "../model/address.js";
import type { About } from "../model/contract.js";
import { findingOptions } from "../view/conditions.js";
import { draw, find } from "./dom.js";

type Field = HTMLInputElement | HTMLSelectElement;

const TYPING_PAUSE_MS = 250;
let typing: { field: Field; timer: number } | undefined;

export function fillForm({ params, filter }: Address, { findingKinds }: About): void {
  draw("#filters [name=finding]", findingOptions(findingKinds));
  for (const field of find("#filters").querySelectorAll<Field>("[name]")) {
    const { name } = field;
    const time = name === "since" || name === "until" ? filter[name] : undefined;
    const value = time === undefined ? (params.get(name) ?? "") : new Date(time).toISOString().slice(0, 10);
    // Setting a field, even to what it holds, moves its caret.
    if (field !== typing?.field && field.value.trim() !== value) field.value = value;
  }
}

/** `isRevision`: the same field was changed last, so Back need not stop at each word typed. */
export function watchForm(apply: (changes: Changes, isRevision: boolean) => void): void {
  const form = find<HTMLFormElement>("#filters");
  let lastChanged: Field | undefined;
  const flush = (): void => {
    if (!typing) return;
    const { field, timer } = typing;
    clearTimeout(timer);
    // A year that is half typed is a date too, in the year 2 or 20.
    if (!field.validity.valid) return;
    typing = undefined;
    const isRevision = field === lastChanged && field instanceof HTMLInputElement;
    lastChanged = field;
    apply(
      { [field.name]: field.value.trim() || undefined, ...(field.name === "finding" && { reason: undefined }) },
      isRevision,
    );
  };
  form.addEventListener("input", ({ target }) => {
    const field = target as Field;
    if (typing?.field !== field) flush();
    clearTimeout(typing?.timer);
    typing = { field, timer: setTimeout(flush, TYPING_PAUSE_MS) };
    if (field instanceof HTMLSelectElement) flush();
  });
  form.addEventListener("keydown", ({ key }) => key === "Enter" && flush());
  form.addEventListener("submit", (event) => event.preventDefault());
  form.addEventListener("focusout", () => {
    flush();
    typing = undefined;
    lastChanged = undefined;
  });
}
