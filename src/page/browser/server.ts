import type { Address } from "../model/address.js";
import type { Answers } from "./answers.js";

/** Paths are relative, so that the page works under a proxy's prefix. */
export const serverAnswers: Answers = {
  overview: async (address) => (await ask("overview", address)).json(),
  list: async (address) => (await ask("list", address)).json(),
  detail: async (address) => (await ask("detail", address)).json(),
  download: async (name, address) => (await ask(name, address)).blob(),
};

export async function acknowledge(id: string, note: string): Promise<void> {
  await request(`v1/findings/${encodeURIComponent(id)}/ack`, {
    method: "POST",
    headers: { "content-type": "application/json" },
    body: JSON.stringify(note === "" ? {} : { note }),
  });
}

function ask(name: string, { params }: Address): Promise<Response> {
  return request(`page/${name}?${params}`, { cache: "no-store" });
}

async function request(path: string, options: RequestInit): Promise<Response> {
  const response = await fetch(path, options).catch((cause: unknown) => {
    throw new Error("the server does not answer", { cause });
  });
  if (response.ok) return response;
  // A proxy's refusal need not be JSON.
  const body: { error?: { message?: string } } = await response.json().catch(() => ({}));
  throw new Error(body.error?.message ?? `the server answered ${response.status}`);
}
