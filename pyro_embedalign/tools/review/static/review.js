// The way through the text: which pair is shown, and accepting, skipping, going back and undoing.

import * as api from "./api.js";
import { Board } from "./board.js";
import { $, enable, number } from "./dom.js";
import { Draft, editsOf, textOf } from "./draft.js";
import { forget, memory, remember } from "./memory.js";
import { Outbox } from "./outbox.js";
import { note, showEnd, showHeading, showStatus, showTranslations, showUnsent, warn } from "./panels.js";
import { showVersions } from "./versions.js";

const GLANCE_MS = 400; // an Accept that comes sooner was meant for the pair before
const MOST_REMEMBERED = 200;
const OTHER_TEXT = "The program now has another text open. Reload this page to review that one.";
const CONFLICT = "This pair was NOT saved: another tab has changed it meanwhile. The differences are highlighted.";

const lineOf = (index) => `Line ${number(index + 1)}`;

export class Review {
  board = new Board(() => this.#refresh());
  outbox = new Outbox(
    (answer) => this.#editsSent(answer),
    (error) => this.#editsNotSent(error),
  );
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
      await this.outbox.flush(); // so that the server's answers have the latest edits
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
    await this.outbox.open((await api.status()).source);
    const status = await api.status();
    const { current } = memory;
    const same = memory.source === status.source;
    const found = same && current && (await api.pair(current.index).catch(unlessRefused));
    if (!same || (current && !(found && textOf(found.pair) === current.text))) {
      forget();
      Object.assign(memory, { source: status.source, trail: status.history });
    }
    showStatus(status);
    $("order").value = memory.order;
    $("word").value = memory.word;
    if (!memory.current) return status.edited.length ? this.goTo(status.edited[0]) : this.next();
    if (memory.order === "search") await this.#ask();
    this.#show(found.pair);
  }

  // Quietly: if the server is gone, the next thing that the reviewer does will say so.
  async poll() {
    const status = await api.status().catch(() => null);
    if (status?.source !== memory.source) return;
    if (!this.busy) showStatus(status);
    await this.outbox.flush();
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

  async nextEdited() {
    const { status } = this.#take({ status: await api.status() });
    const edited = status.edited.sort((a, b) => a - b);
    if (!edited.length) return;
    const { pair } = this.#take(await api.pair(edited.find((index) => index > (this.#index ?? -1)) ?? edited[0]));
    this.#leaveFor(pair);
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
      this.#record({ index, before, after: pair.saved, draft: { ...draft.toJSON(), copy: null } });
    } catch (error) {
      if (!error.pair || error.pair.saved === draft.saved) {
        return warn(`This pair was NOT saved, but your edits are still here: ${error.message}`);
      }
      // The same links are no conflict. They may be this tab's own, if the answer to a first try was lost.
      if (!draft.agreesWith(error.pair)) return this.#conflict(error.pair);
      pair = error.pair;
    }
    memory.skipped = memory.skipped.filter((other) => other !== index);
    draft.adopt(pair);
    this.#keepEdits(); // none are left, so the server drops its copy
    this.#show(pair, null);
    await this.outbox.flush();
    note(`${lineOf(index)} is saved.`);
    await this.next();
  }

  takeTheirs() {
    const { draft } = this;
    draft.adopt(this.#theirs);
    this.#keepEdits();
    this.#show(draft.pair, draft.toJSON());
    note("These are the other tab's links. Undo brings yours back.");
  }

  async overwrite() {
    this.draft.rebase(this.#theirs);
    this.#theirs = null;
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
    warn(CONFLICT);
  }

  #keepEdits() {
    const { draft } = this;
    const message = draft.nextMessage();
    if (message) this.outbox.put(message);
    if (draft.untouched) delete memory.drafts[this.#index];
    else memory.drafts[this.#index] = draft.toJSON();
  }

  #editsSent({ status }) {
    showStatus(status);
    if (this.outbox.isEmpty) showUnsent(null);
  }

  #editsNotSent(error) {
    const isKept = !this.outbox.isEmpty && !this.outbox.isAtRisk;
    const fate = isKept ? "wait in this browser until the program can store them" : "could NOT be stored";
    showUnsent(`Your latest edits ${fate}: ${error.message}`);
  }

  // A newer tab's cookie lets this one in too, though the server on this port may have another text by then.
  async #checkText() {
    this.#take({ status: await api.status() });
  }

  #take(answer) {
    if (answer.status.source !== memory.source) throw new api.Refusal(OTHER_TEXT);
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

  #show(pair, kept = keptFor(pair)) {
    memory.current = pair && { index: pair.index, text: textOf(pair) };
    const why = memory.order === "search" ? "No pair with this word is left to review." : "No pair is left to review.";
    showEnd(pair ? null : why, pair ? 0 : memory.skipped.length);
    const draft = pair && new Draft(pair, kept);
    this.#theirs = null;
    if (draft?.agreesWith(pair) && draft.saved !== pair.saved) draft.adopt(pair);
    if (draft && draft.saved !== pair.saved) this.#conflict(pair);
    this.board.show(draft);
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
    if (draft) this.#keepEdits();
    remember();
    showVersions(draft, this.#theirs);
    if (draft || !$("end").hidden) showHeading(draft);
    document.querySelector("main").ariaBusy = busy;
    enable("accept", !busy && Boolean(draft) && this.#seen);
    enable("skip", !busy && Boolean(draft));
    enable("back", !busy && memory.trail.length > 0);
    enable("undo", !busy && Boolean(draft?.steps.length || memory.deeds.length));
  }
}

// This tab's own edits come first. If it has only steps to undo, edits from elsewhere matter more.
function keptFor(pair) {
  const own = memory.drafts[pair?.index];
  return own?.copy ? own : (editsOf(pair) ?? own);
}

// For a line that this text does not have.
function unlessRefused(error) {
  if (error.code !== 400) throw error;
  return null;
}
