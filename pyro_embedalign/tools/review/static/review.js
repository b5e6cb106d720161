// The way through the text: which pair is shown, and accepting, skipping, going back and undoing.

import * as api from "./api.js";
import { Board } from "./board.js";
import { $, enable, number } from "./dom.js";
import { Draft, textOf } from "./draft.js";
import { forget, memory, remember } from "./memory.js";
import { note, showEnd, showHeading, showStatus, showTranslations, warn } from "./panels.js";

const GLANCE_MS = 400; // an Accept that comes sooner was meant for the pair before
const MOST_REMEMBERED = 200;
const OTHER_TEXT = "The program now has another text open. Reload this page to review that one.";

const sourceOf = (status) => JSON.stringify([status.gold, status.fingerprint]);
const lineOf = (index) => `Line ${number(index + 1)}`;

export class Review {
  board = new Board(() => this.#refresh());
  busy = false;
  #seen = false;
  #glance = null;
  #theirs = null; // the pair as another tab saved it

  get draft() {
    return this.board.draft;
  }

  get #index() {
    return this.draft?.pair.index ?? null;
  }

  // Runs one request of the reviewer's at a time. If it fails, the pair and its edits stay as they are.
  async run(task) {
    if (this.busy) return;
    this.busy = true;
    warn(null);
    note("");
    this.#refresh();
    try {
      await task();
    } catch (error) {
      warn(error.message);
      if (!(error instanceof api.Refusal)) throw error;
    } finally {
      this.busy = false;
      this.#refresh();
    }
  }

  async start() {
    const status = await api.status();
    const { current } = memory;
    const same = memory.source === sourceOf(status);
    const found = same && current && (await api.pair(current.index).catch(unlessRefused));
    if (!same || (current && !(found && textOf(found.pair) === current.text))) {
      forget();
      Object.assign(memory, { source: sourceOf(status), trail: status.history });
    }
    showStatus(status);
    $("order").value = memory.order;
    $("word").value = memory.word;
    if (!memory.current) return this.next();
    if (memory.order === "search") await this.#ask();
    this.#show(found.pair);
  }

  // Quietly: if the server is gone, the next thing that the reviewer does will say so.
  async poll() {
    const status = await api.status().catch(() => null);
    if (status && !this.busy && sourceOf(status) === memory.source) showStatus(status);
  }

  async next() {
    this.#leaveFor((await this.#ask()).pair);
  }

  async reorder(order, word = memory.word) {
    Object.assign(memory, { order, word });
    $("order").value = order;
    this.#leaveFor((await this.#ask(null)).pair);
  }

  async goTo(index) {
    this.#leaveFor(this.#take(await api.pair(index)).pair);
  }

  async back() {
    const { pair } = this.#take(await api.pair(memory.trail.at(-1)));
    memory.trail.pop();
    this.#show(pair);
  }

  async skip() {
    const index = this.#index;
    const skipped = [...new Set([...memory.skipped, ...(this.draft.saved === null ? [index] : [])])];
    const { pair } = await this.#ask(index, skipped);
    memory.skipped = skipped;
    this.#record({ index });
    this.#leaveFor(pair);
  }

  async unskip() {
    memory.skipped = [];
    await this.next();
  }

  async accept() {
    const { draft } = this;
    const { index, sure, possible, saved, corrections } = draft.pair;
    let pair;
    try {
      await this.#checkText();
      pair = this.#take(await api.accept(index, draft.result)).pair;
      const before = saved === null ? null : { sure, possible, corrections };
      this.#record({ index, before, after: pair.saved, draft: draft.toJSON() });
    } catch (error) {
      if (!error.pair || error.pair.saved === draft.saved) {
        return warn(`This pair was NOT saved, but your edits are still here: ${error.message}`);
      }
      // The same links are no conflict. They may be this tab's own, if the answer to a first try was lost.
      if (!draft.agreesWith(error.pair)) return this.#conflict(error.pair);
      pair = error.pair;
    }
    memory.skipped = memory.skipped.filter((other) => other !== index);
    this.#show(pair, null);
    note(`${lineOf(index)} is saved.`);
    await this.next();
  }

  takeTheirs() {
    this.#show(this.#theirs, null);
  }

  async overwrite() {
    this.#show(this.#theirs, { ...this.draft.toJSON(), saved: this.#theirs.saved });
    await this.accept();
  }

  // Takes back the last accept or skip. Edits to the pair on the screen are the board's to undo.
  async undo() {
    const deed = memory.deeds.at(-1);
    const { index, draft } = deed;
    const { pair, refusal } = draft ? await this.#restore(deed) : this.#take(await api.pair(index));
    memory.deeds.pop();
    memory.skipped = memory.skipped.filter((other) => other !== index);
    if (memory.trail.at(-1) === index) memory.trail.pop();
    this.#show(pair, draft && !refusal ? { ...draft, saved: pair.saved } : undefined);
    if (refusal) warn(`${lineOf(index)} was changed in another tab, so nothing was undone. These are its links now.`);
    else if (draft) note(pair.saved === null ? "It is no longer accepted." : "The file has its earlier links again.");
  }

  async #restore({ index, before, after }) {
    await this.#checkText();
    try {
      const earlier = { ...before, saved: after };
      return this.#take(await (before ? api.accept(index, earlier) : api.withdraw(index, after)));
    } catch (error) {
      if (!error.pair || error.pair.saved === after) throw error;
      return { pair: error.pair, refusal: error };
    }
  }

  #conflict(theirs) {
    this.#theirs = theirs;
    warn("This pair was NOT saved: another tab has changed it meanwhile. The links below are still yours.", true);
  }

  // A newer tab's cookie lets this one in too, though the server on this port may have another text by then.
  async #checkText() {
    this.#take({ status: await api.status() });
  }

  #take(answer) {
    if (sourceOf(answer.status) !== memory.source) throw new api.Refusal(OTHER_TEXT);
    showStatus(answer.status);
    return answer;
  }

  async #ask(after = this.#index, skip = memory.skipped) {
    const { order, word } = memory;
    const answer = this.#take(await api.next({ order, word, after, skip }));
    showTranslations(word, order === "search" ? answer.word : null);
    return answer;
  }

  #record(deed) {
    memory.deeds = [...memory.deeds, deed].slice(-MOST_REMEMBERED);
  }

  #leaveFor(pair) {
    const index = this.#index;
    if (index !== null && index !== pair?.index) memory.trail = [...memory.trail, index].slice(-MOST_REMEMBERED);
    this.#show(pair);
  }

  #show(pair, kept = memory.drafts[pair?.index]) {
    memory.current = pair && { index: pair.index, text: textOf(pair) };
    const why = memory.order === "search" ? "No pair with this word is left to review." : "No pair is left to review.";
    showEnd(pair ? null : why, pair ? 0 : memory.skipped.length);
    this.board.show(pair && new Draft(pair, kept));
    this.#seen = false;
    clearTimeout(this.#glance);
    this.#glance = setTimeout(() => {
      this.#seen = true;
      this.#refresh();
    }, GLANCE_MS);
    this.#refresh();
  }

  #refresh() {
    const { draft, busy } = this;
    if (draft?.untouched) delete memory.drafts[this.#index];
    else if (draft) memory.drafts[this.#index] = draft.toJSON();
    remember();
    if (draft || !$("end").hidden) showHeading(draft);
    document.querySelector("main").ariaBusy = busy;
    enable("accept", !busy && Boolean(draft) && this.#seen);
    enable("skip", !busy && Boolean(draft));
    enable("back", !busy && memory.trail.length > 0);
    enable("undo", !busy && Boolean(draft?.steps.length || memory.deeds.length));
  }
}

// For a line that this text does not have.
function unlessRefused(error) {
  if (error.code !== 400) throw error;
  return null;
}
