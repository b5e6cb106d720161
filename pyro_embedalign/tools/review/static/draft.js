// A pair's links while they are being corrected. A link is named "i-j", and its kind is "sure", "possible" or
// "suggested": the model's and not touched yet, which is saved as sure.

const DOUBTFUL_BELOW = 0.75;
const UNDO_STEPS = 200;

export const linkOf = (i, j) => `${i}-${j}`;
export const endsOf = (link) => link.split("-").map(Number);
export const textOf = (pair) => JSON.stringify([pair.l1, pair.l2]);

function linksOf(pair) {
  const links = {};
  for (const [i, j] of pair.sure) links[linkOf(i, j)] = pair.saved === null ? "suggested" : "sure";
  for (const [i, j] of pair.possible) links[linkOf(i, j)] = "possible";
  return links;
}

function differences(one, other) {
  const saved = (kind) => (kind === "suggested" ? "sure" : kind);
  return Object.keys({ ...one, ...other }).filter((link) => saved(one[link]) !== saved(other[link])).length;
}

export class Draft {
  // `kept` is an earlier draft's `toJSON()`. Its `saved` stands, so that what another tab did since is a conflict.
  constructor(pair, kept = null) {
    this.pair = pair;
    this.sides = [pair.l1, pair.l2];
    this.probabilities = new Map(pair.probabilities.map(([i, j, p]) => [linkOf(i, j), p]));
    const fresh = { saved: pair.saved, shown: linksOf(pair), links: linksOf(pair), steps: [] };
    const { saved, shown, links, steps } = kept?.text === textOf(pair) ? structuredClone(kept) : fresh;
    Object.assign(this, { saved, shown, links, steps });
  }

  toJSON() {
    const { saved, shown, links, steps } = this;
    return structuredClone({ text: textOf(this.pair), saved, shown, links, steps });
  }

  get corrections() {
    return differences(this.shown, this.links);
  }

  get untouched() {
    return !this.steps.length && !this.corrections;
  }

  // As the server takes them. A pair that is accepted again needed its earlier corrections too.
  get result() {
    const where = (test) => Object.keys(this.links).filter((link) => test(this.links[link])).map(endsOf);
    const [sure, possible] = [where((kind) => kind !== "possible"), where((kind) => kind === "possible")];
    return { sure, possible, corrections: this.pair.corrections + this.corrections, saved: this.saved };
  }

  agreesWith(pair) {
    return pair.saved !== null && !differences(linksOf(pair), this.links);
  }

  probability(link) {
    return this.probabilities.get(link) ?? 0;
  }

  isDoubtful(link) {
    return this.links[link] === "suggested" && this.probability(link) < DOUBTFUL_BELOW;
  }

  at({ side, index }) {
    return Object.keys(this.links).filter((link) => endsOf(link)[side] === index);
  }

  // A kind of null removes the links.
  set(links, kind) {
    const changed = links.filter((link) => (this.links[link] ?? null) !== kind);
    if (!changed.length) return;
    this.steps = [...this.steps, changed.map((link) => [link, this.links[link] ?? null])].slice(-UNDO_STEPS);
    for (const link of changed) this.#put(link, kind);
  }

  // Returns a link that it changed.
  undo() {
    const step = this.steps.pop();
    for (const [link, kind] of step) this.#put(link, kind);
    return step[0][0];
  }

  #put(link, kind) {
    if (kind) this.links[link] = kind;
    else delete this.links[link];
  }
}
