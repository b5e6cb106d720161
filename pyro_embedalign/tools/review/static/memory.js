// What this tab remembers over a reload. Accepted pairs are the server's to keep, and it has a copy of the edits.

const KEY = "embedalign-review";

const blank = () => ({
  source: null, // which text all this is about, since another may be served on the same port later
  current: null, // {index, text}
  order: "teach",
  word: "",
  view: "rows",
  reversed: false,
  drafts: {}, // this tab's own edits that are not accepted yet, by the pair's index
  skipped: [],
  trail: [], // the pairs that Back returns to
  deeds: [], // the accepts and skips that Undo takes back
});

function recalled() {
  try {
    return JSON.parse(sessionStorage.getItem(KEY));
  } catch {
    return null;
  }
}

export const memory = { ...blank(), ...recalled() };

export function forget() {
  Object.assign(memory, blank());
}

export function remember() {
  // If storage is full, the edits matter more than undoing old accepts. If it is forbidden, the page works without.
  for (const kept of [memory, { ...memory, deeds: [] }]) {
    try {
      return sessionStorage.setItem(KEY, JSON.stringify(kept));
    } catch {
      continue;
    }
  }
}
