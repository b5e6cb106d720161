// Says in words what is in hand, for screen readers and for a partner that is out of view.

import { $, isolated } from "./dom.js";
import { endsOf } from "./draft.js";

const MOST = 4;

function remark(draft, link) {
  const kind = draft.links[link];
  return kind === "suggested" ? `${Math.round(100 * draft.probability(link))}% likely` : (kind ?? "not linked");
}

export function readOut(draft, { cursor, picked, lit }) {
  const { side, index } = picked ?? cursor;
  const partners = lit.slice(0, MOST).flatMap((link, k) => {
    const partner = draft.sides[1 - side][endsOf(link)[1 - side]];
    return [k ? ", " : " — ", isolated(partner), ` (${remark(draft, link)})`];
  });
  const rest = lit.length > MOST ? ", …" : lit.length ? "" : " has no link";
  const prompt = picked?.side === cursor.side ? ". Now choose a word in the other language." : "";
  $("readout").replaceChildren(isolated(draft.sides[side][index]), ...partners, rest, prompt);
}
