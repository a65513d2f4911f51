// Other parties' text reaches the page only through `element`, as text nodes.
export const find = (selector) => document.querySelector(selector);
export const withCommas = (count) => count.toLocaleString("en-US");
export const counted = (count, noun) => `${withCommas(count)} ${noun}${count === 1 ? "" : "s"}`;
export const timeText = (time) => new Date(time).toISOString().slice(0, 19).replace("T", " ");

export function element(tag, className, ...children) {
  const node = Object.assign(document.createElement(tag), { className });
  node.append(...children.flat().filter(Boolean));
  return node;
}

export function stateLabel({ state, verified }, { states }) {
  if (!state) return element("span", "note", "no money");
  return element("span", `state ${state}`, states[state].label + (verified ? ", verified" : ""));
}

export function findingTags({ marks }, { findings }) {
  return findings
    .filter((_, bit) => marks & (1 << bit))
    .map(({ title, tone }) => element("span", `tag ${tone}`, title));
}
