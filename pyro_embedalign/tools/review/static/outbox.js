// Takes each edit to the server, which keeps it on disk until the pair is accepted.
//
// An edit waits in a cookie until the server has it. The program may be stopped, and come back on another port, and
// cookies are the only storage that a host's ports share. They hold positions of words, and never text.

import * as api from "./api.js";

const COOKIE_SECONDS = 365 * 24 * 3600;

function setCookie(name, value, seconds) {
  document.cookie = `${name}=${value}; Max-Age=${seconds}; Path=/; SameSite=Strict`;
}

const cookies = () => document.cookie.split("; ");

export class Outbox {
  #source = null;
  #waiting = new Map(); // {message, inCookie} by the id of the edits, oldest first
  #sending = Promise.resolve();

  // `onSent` is given the server's answer, and `onFailure` the refusal.
  constructor(onSent, onFailure) {
    Object.assign(this, { onSent, onFailure });
  }

  // Sends what an earlier page left for this review.
  async open(source) {
    this.#source = source;
    for (const cookie of cookies().filter((one) => one.startsWith(this.#nameOf("")))) {
      const [name, value] = cookie.split("=");
      try {
        const message = JSON.parse(atob(value));
        this.#waiting.set(message.edits.id, { message, inCookie: true });
      } catch {
        setCookie(name, "", 0);
      }
    }
    await this.flush();
  }

  get isEmpty() {
    return !this.#waiting.size;
  }

  // Whether leaving the page would lose an edit.
  get isAtRisk() {
    return [...this.#waiting.values()].some(({ inCookie }) => !inCookie);
  }

  put(message) {
    const brief = { ...message, edits: { ...message.edits, steps: [] } }; // a cookie holds only 4 kB
    this.#waiting.set(message.edits.id, { message, inCookie: this.#store(message) || this.#store(brief) });
    this.flush();
  }

  // One request at a time, so that edits arrive in order. What fails waits for the next call.
  flush() {
    this.#sending = this.#sending.then(() => this.#sendAll()).catch(this.onFailure);
    return this.#sending;
  }

  async #sendAll() {
    while (!this.isEmpty) {
      const [[id, entry]] = this.#waiting;
      try {
        const answer = await api.keepEdits({ ...entry.message, source: this.#source });
        this.#remove(id, entry);
        this.onSent(answer);
      } catch (error) {
        if (error.code === 400) this.#remove(id, entry); // it will never be taken, and would hold up the rest
        throw error;
      }
    }
  }

  #remove(id, entry) {
    if (this.#waiting.get(id) !== entry) return; // a later revision came meanwhile
    this.#waiting.delete(id);
    setCookie(this.#nameOf(id), "", 0);
  }

  #store(message) {
    const [name, value] = [this.#nameOf(message.edits.id), btoa(JSON.stringify(message)).replaceAll("=", "")];
    setCookie(name, value, COOKIE_SECONDS);
    return cookies().includes(`${name}=${value}`);
  }

  #nameOf(id) {
    return `embedalign-edits-${this.#source}-${id}`;
  }
}
