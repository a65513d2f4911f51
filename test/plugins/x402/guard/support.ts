import { expect } from "chai";
import { type Book, openBook } from "haia-trace/book";
import { GuardError, guardFetch } from "haia-trace/x402/guard";
import { tempDir } from "../../../support/folders.js";
import { listOf } from "../support/books.js";
import { header, OPTION, offerOf, settlementOf, stubClient } from "../support/stubs.js";

/** Base Sepolia's USDC, which the pack lists as test money. */
export const TEST_USDC = { asset: "0x036CbD53842c5426634e7929541eC2318f3dCF7e", amount: "10000" };
export const REAL_USDC = { asset: "0x833589fCD6eDb6E08f4c7C32D4f71b54bdA02913", network: "eip155:8453" };
export const SHOP = "https://shop.example";

const books: Book[] = [];

/** Closed by `closeBooks`. */
export async function newBook(place = tempDir()) {
  books.push(await openBook(place, { dir: tempDir() }));
  return books.at(-1);
}

export const closeBooks = () => Promise.all(books.splice(0).map((book) => book.close()));

export async function refusalOf(call: Promise<unknown>): Promise<GuardError> {
  const error = await call.catch((error) => error);
  expect(error, error?.stack).to.be.instanceOf(GuardError);
  return error;
}

/** The status, or the guard's code. */
export const resultOf = (call: Promise<Response>) =>
  call.then(
    ({ status }) => status,
    (error) => (error instanceof GuardError ? error.code : Promise.reject(error)),
  );

export const findingsOf = async (book: Book) => (await listOf(book.findings())).map(({ kind }) => kind).sort();

/** Counts what the client signs. */
export function counting(client) {
  const count = { signatures: 0 };
  client.onAfterPaymentCreation(async () => void count.signatures++);
  return count;
}

export const served = (settlement = {}, body: BodyInit = "goods") =>
  new Response(body, { headers: { "payment-response": header(settlementOf({ network: undefined, ...settlement })) } });

/** A seller in memory, and the SDK's real client with a scheme that needs no chain. The query sets the offer's terms. */
export function stubShop(book: Book, options = {}, client = stubClient()) {
  const { createPaymentPayload } = client.registeredClientSchemes.get(2).get(OPTION.network).get("exact");
  client.register("eip155:*", { scheme: "exact", createPaymentPayload });
  client.register(OPTION.network, { scheme: "upto", createPaymentPayload });
  const shop = {
    client,
    count: counting(client),
    paid: [] as Request[],
    answer: (_request: Request): Response | Promise<Response> => served(),
    async fetch(request: Request) {
      if (request.headers.has("payment-signature")) {
        shop.paid.push(request);
        return shop.answer(request);
      }
      const { claims = request.url, ...terms } = Object.fromEntries(new URL(request.url).searchParams);
      return new Response("{}", {
        status: 402,
        headers: { "payment-required": header(offerOf({ ...TEST_USDC, ...terms }, claims)) },
      });
    },
    buy: (path = "/goods", init = {}) => resultOf(pay(new URL(path, SHOP), init)),
  };
  const pay = guardFetch(shop.fetch, client, { book, ...options });
  return Object.assign(shop, { pay });
}
