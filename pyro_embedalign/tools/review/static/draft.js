// A pair's links while they are being corrected. A link is named "i-j", and its kind is "sure", "possible" or
// "suggested": the model's and not touched yet, which is saved as sure.

const DOUBTFUL_BELOW = 0.75;
const UNDO_STEPS = 200;
const SIGNS = { sure: "-", possible: "?", suggested: "~", absent: "x" }; // as in edits_file.py

export const linkOf = (i, j) => `${i}-${j}`;
export const endsOf = (link) => link.split("-").map(Number);
export const textOf = (pair) => JSON.stringify([pair.l1, pair.l2]);
export const asSaved = (kind) => (kind === "suggested" ? "sure" : kind);

export function linksOf(pair) {
  const links = {};
  for (const [i, j] of pair.sure) links[linkOf(i, j)] = pair.saved === null ? "suggested" : "sure";
  for (const [i, j] of pair.possible) links[linkOf(i, j)] = "possible";
  return links;
}

function differences(one, other) {
  return Object.keys({ ...one, ...other }).filter((link) => asSaved(one[link]) !== asSaved(other[link])).length;
}

// Between [link, kind] entries and the server's form of them.
const format = (entries) => entries.map(([link, kind]) => link.replace("-", SIGNS[kind ?? "absent"])).join(" ");

function parse(line) {
  return [...line.matchAll(/(\d+)(\D)(\d+)/g)].map(([, i, sign, j]) => {
    const kind = Object.keys(SIGNS).find((name) => SIGNS[name] === sign);
    return [linkOf(i, j), kind === "absent" ? null : kind];
  });
}

// The edits that the server has for a pair, in the form of `Draft.toJSON()`.
export function editsOf(pair) {
  if (!pair?.edits) return null;
  const { id, revision, saved, steps } = pair.edits;
  const [shown, links] = [pair.edits.shown, pair.edits.links].map((line) => Object.fromEntries(parse(line)));
  return { text: textOf(pair), saved, shown, links, steps: steps.map(parse), copy: { id, revision } };
}

export class Draft {
  // Its own id, even if it goes on from other edits: the tab that made those may still be open, and go on too.
  #id = crypto.randomUUID().slice(-12);
  #revision = 0;
  #replaces; // the server's copy of `kept`
  #sent; // the `#content` that the server's copy has

  // `kept` is an earlier draft's `toJSON()`. Its `saved` stands, so that what another tab did since is a conflict.
  constructor(pair, kept = null) {
    this.pair = pair;
    this.sides = [pair.l1, pair.l2];
    this.probabilities = new Map(pair.probabilities.map(([i, j, p]) => [linkOf(i, j), p]));
    const fresh = { saved: pair.saved, shown: linksOf(pair), links: linksOf(pair), steps: [] };
    const { saved, shown, links, steps, copy = null } = kept?.text === textOf(pair) ? structuredClone(kept) : fresh;
    Object.assign(this, { saved, shown, links, steps });
    this.#replaces = copy;
    this.#sent = copy && this.#content;
  }

  toJSON() {
    const { saved, shown, links, steps } = this;
    return structuredClone({ text: textOf(this.pair), saved, shown, links, steps, copy: this.#copy });
  }

  // The message that brings the server's copy up to date, or null if it is so already.
  nextMessage() {
    if (this.#content === this.#sent) return null;
    this.#sent = this.#content;
    const edits = {
      line: this.pair.index + 1,
      id: this.#id,
      revision: ++this.#revision,
      saved: this.saved,
      shown: format(Object.entries(this.shown)),
      links: format(Object.entries(this.links)),
      steps: this.steps.map(format),
    };
    return { edits, replaces: this.#replaces };
  }

  get #copy() {
    if (!this.#sent) return null;
    return this.#revision ? { id: this.#id, revision: this.#revision } : this.#replaces;
  }

  get #content() {
    return this.#changesTo(this.shown).length ? JSON.stringify([this.saved, this.links]) : null;
  }

  // Goes on from the pair as it is saved now, with the links as they are.
  rebase(pair) {
    Object.assign(this, { pair, saved: pair.saved, shown: linksOf(pair) });
  }

  // Takes the links of the pair as it is saved now, in one step that can be undone.
  adopt(pair) {
    this.rebase(pair);
    this.#change(this.#changesTo(this.shown));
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
    this.#change(links.filter((link) => (this.links[link] ?? null) !== kind).map((link) => [link, kind]));
  }

  // Returns a link that it changed.
  undo() {
    const step = this.steps.pop();
    for (const [link, kind] of step) this.#put(link, kind);
    return step[0][0];
  }

  #changesTo(links) {
    const changed = Object.keys({ ...this.links, ...links }).filter((link) => this.links[link] !== links[link]);
    return changed.map((link) => [link, links[link] ?? null]);
  }

  #change(changes) {
    if (!changes.length) return;
    this.steps = [...this.steps, changes.map(([link]) => [link, this.links[link] ?? null])].slice(-UNDO_STEPS);
    for (const [link, kind] of changes) this.#put(link, kind);
  }

  #put(link, kind) {
    if (kind) this.links[link] = kind;
    else delete this.links[link];
  }
}
