// Joins the buttons, fields and keys to what they do.

import { $, isEnabled } from "./dom.js";
import { download, offerToSave, saveModel } from "./finish.js";
import { listen, showKeys } from "./keys.js";
import { memory } from "./memory.js";
import { Review } from "./review.js";

const POLL_MS = 2000;
const ORDERS = ["teach", "text", "worst"];

const review = new Review();
const { board } = review;
const request = (task) => () => review.run(task);
const edit = (change) => () => board.draft && !review.busy && change();
const focusBoard = () => ($("board").hidden ? document.activeElement.blur() : $("board").focus());

const ACTIONS = {
  accept: request(() => review.accept()),
  skip: request(() => review.skip()),
  back: request(() => review.back()),
  unskip: request(() => review.unskip()),
  edited: request(() => review.nextEdited()),
  theirs: request(() => review.takeTheirs()),
  overwrite: request(() => review.overwrite()),
  order: request(() => review.reorder(ORDERS[(ORDERS.indexOf(memory.order) + 1) % ORDERS.length])),
  undo: () => (board.draft?.steps.length ? board.undo() : review.run(() => review.undo())),
  sure: edit(() => board.mark("sure")),
  possible: edit(() => board.mark("possible")),
  remove: edit(() => board.mark(null)),
  doubt: edit(() => board.nextDoubt()),
  view: edit(() => board.switchView()),
  reverse: edit(() => board.reverse()),
  press: edit(() => board.press()),
  letGo: edit(() => board.letGo()),
  left: edit(() => board.move(-1, 0)),
  right: edit(() => board.move(1, 0)),
  up: edit(() => board.move(0, -1)),
  down: edit(() => board.move(0, 1)),
  first: edit(() => board.step(-Infinity)),
  last: edit(() => board.step(Infinity)),
  find: () => $("word").select(),
  go: () => $("line").select(),
  download,
  model: offerToSave,
};

function act(action) {
  if (isEnabled(action)) ACTIONS[action]();
}

function onSubmit(id, handle) {
  $(id).addEventListener("submit", (event) => {
    event.preventDefault();
    handle();
  });
}

showKeys();
listen(act, focusBoard);

document.addEventListener("click", (event) => {
  const action = event.target.closest("[data-action]")?.dataset.action;
  if (!action) return;
  // After a click of the mouse, Enter should accept, and not press that button again.
  if (event.detail) focusBoard();
  act(action);
});
$("board").addEventListener("click", (event) => edit(() => board.click(event.target))());

// Most mice have only the one wheel.
$("drawing").addEventListener("wheel", (event) => {
  const drawing = $("drawing");
  if (board.isGrid || event.ctrlKey || event.deltaX || drawing.scrollWidth <= drawing.clientWidth) return;
  event.preventDefault();
  drawing.scrollBy(drawing.dir === "rtl" ? -event.deltaY : event.deltaY, 0);
});
addEventListener("resize", () => board.draw());
addEventListener("beforeunload", (event) => review.outbox.isAtRisk && event.preventDefault());

$("order").addEventListener("change", async () => {
  if ($("order").value === "search") return $("word").select();
  focusBoard();
  await review.run(() => review.reorder($("order").value));
  $("order").value = memory.order;
});
$("word").addEventListener("blur", () => ($("order").value = memory.order));
onSubmit("search", () => {
  const word = $("word").value.trim();
  focusBoard();
  review.run(() => review.reorder(word ? "search" : ORDERS[0], word));
});
onSubmit("go", () => {
  const index = $("line").valueAsNumber - 1;
  $("line").value = "";
  focusBoard();
  review.run(() => review.goTo(index));
});
onSubmit("save", saveModel);
$("close").addEventListener("click", () => $("saving").close());
$("saving").addEventListener("close", focusBoard);

history.replaceState(null, "", "/"); // the token is in a cookie now
await review.run(() => review.start());
focusBoard();
for (;;) {
  await new Promise((wake) => setTimeout(wake, POLL_MS));
  if (!document.hidden) await review.poll();
}
