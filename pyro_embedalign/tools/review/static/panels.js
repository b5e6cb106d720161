// What stands around the pair: progress, messages, and a word's translations.

import { $, button, count, enable, isolated, make, number, write } from "./dom.js";

export function showStatus(status) {
  const { done, total, recent, training, learning, learned, surveyed, problem, edited } = status;
  write("done", `${number(done)} of ${count(total, "pair")} done`);
  write("gold", `in ${status.gold}`);
  showRecent(recent);
  write("edited", `${count(edited.length, "pair")} edited, not accepted`);
  button("edited").hidden = !edited.length;
  enable("edited", edited.length > 0);
  const work = training ? "Training a better model…" : learning ? "Learning…" : "";
  const model = work || (learned ? `Has learned from ${count(learned, "pair")}` : "");
  const survey = surveyed < total ? `${number(surveyed)} of ${number(total)} scored so far` : "";
  write("learning", [model, survey].filter(Boolean).join(" · "));
  write("problem", problem ?? "");
  $("problem").hidden = !problem;
  enable("model", status.folder !== null);
  button("model").title = status.folder === null ? "This model cannot be saved" : "";
  $("folder").defaultValue = status.folder ?? "";
}

function showRecent(recent) {
  $("recent").hidden = !recent.length;
  if (!recent.length) return;
  const most = Math.max(...recent, 4);
  const bars = recent.map((corrections) => {
    const bar = make("i", { title: count(corrections, "correction") });
    bar.style.setProperty("--share", corrections / most);
    return bar;
  });
  $("bars").replaceChildren(...bars);
  $("bars").ariaLabel = `Corrections in recent pairs, oldest first: ${recent.join(", ")}`;
  const mean = (recent.reduce((a, b) => a + b) / recent.length).toFixed(1);
  const several = `${mean} corrections a pair in the last ${recent.length}`;
  write("corrections", recent.length > 1 ? several : `${count(recent[0], "correction")} in the last pair`);
}

export function showHeading(draft) {
  write("title", draft ? `Line ${number(draft.pair.index + 1)}` : "No pair to show");
  const unsaved = draft?.corrections && `${count(draft.corrections, "correction")}, not saved yet`;
  const state = unsaved ? "edited" : draft?.saved === null ? "new" : "saved";
  write("state", draft ? unsaved || (state === "new" ? "Not reviewed" : "Reviewed") : "");
  $("state").className = state;
}

// Why there is no pair, or null if there is one.
export function showEnd(why, skipped = 0) {
  $("end").hidden = !why;
  write("why", `${why ?? ""}${skipped ? ` You skipped ${count(skipped, "pair")}.` : ""}`);
  button("unskip").hidden = !skipped;
  enable("unskip", skipped > 0);
}

export function showTranslations(sought, word) {
  $("translations").hidden = !word;
  if (!word) return;
  write("sought", sought);
  write("found", `In ${count(word.pairs, "pair")}.${word.translations.length ? " Linked to:" : ""}`);
  const row = ([translation, times]) =>
    make("tr", {}, [make("th", { scope: "row" }, [isolated(translation)]), make("td", {}, [number(times)])]);
  $("counts").replaceChildren(...word.translations.map(row));
}

export const note = (message) => write("note", message);

// Stays until the next thing that the reviewer asks of the server.
export function warn(message) {
  write("trouble", message ?? "");
  $("alert").hidden = !message;
}

// Stays until the server has taken the edits.
export function showUnsent(message) {
  write("unsent", message ?? "");
  $("unsent").hidden = !message;
}
