// Taking the work away: all the links, or the model.

import * as api from "./api.js";
import { $, enable, make, write } from "./dom.js";
import { note, warn } from "./panels.js";

const POLL_MS = 1000;

// The server would wait too, but a browser gives up on a request after some minutes.
async function training(tell) {
  while ((await api.status()).training) {
    tell("Waiting for the better model to finish training. You can go on reviewing.");
    await new Promise((wake) => setTimeout(wake, POLL_MS));
  }
}

export async function download() {
  enable("download", false);
  try {
    await training(note);
    note("Finishing learning, and linking the whole text…");
    const file = await api.links();
    const href = URL.createObjectURL(file);
    make("a", { href, download: file.name }).click();
    setTimeout(() => URL.revokeObjectURL(href), 60_000);
    note(`Downloaded ${file.name}.`);
  } catch (error) {
    note("");
    warn(`Nothing was downloaded: ${error.message}`);
  } finally {
    enable("download", true);
  }
}

export function offerToSave() {
  if (!$("confirm").disabled) write("outcome", "");
  $("saving").showModal();
  $("folder").select();
}

async function saveIn(folder) {
  await training((message) => write("outcome", message));
  write("outcome", "Saving. This can take a minute…");
  return api.saveModel(folder);
}

export async function saveModel() {
  $("confirm").disabled = true;
  const outcome = await saveIn($("folder").value).then(
    ({ folder }) => `The model is saved in ${folder}`,
    (error) => `The model was not saved: ${error.message}`,
  );
  write("outcome", outcome);
  if (!$("saving").open) note(outcome);
  $("confirm").disabled = false;
}
