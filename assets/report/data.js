export const blocksOf = (kind) => [...document.querySelectorAll(`script[data-kind="${kind}"]`)];

export function unpack(block) {
  const text = atob(block.textContent);
  const bytes = new Uint8Array(text.length);
  for (let at = 0; at < text.length; at++) bytes[at] = text.charCodeAt(at);
  return new Response(new Response(bytes).body.pipeThrough(new DecompressionStream("gzip"))).json();
}

export function paymentFrom([id, startedAt, state, verified, unit, marks, receiptCount, receipts, ...texts]) {
  const [amount, network, payee, resource, payer, reference, paymentId, purchaseId, disagreement] = texts;
  const facts = { amount, network, payee, resource, payer, reference, paymentId, purchaseId, disagreement };
  return { id, startedAt, state, verified, unit, marks, receiptCount, receipts: receipts.map(receiptFrom), facts };
}

function receiptFrom([row, isFull, operation, template, run, shortfall]) {
  return { row, isFull, operation, template, run, shortfall };
}
