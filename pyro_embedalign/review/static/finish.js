// Taking the work away: all the links, or the model.

import * as api from "./api.js";
import { $, enable, make, write } from "./dom.js";
import { note, warn } from "./panels.js";

export async function download() {
  enable("download", false);
  note("Finishing learning, and linking the whole text…");
  try {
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

export async function saveModel() {
  $("confirm").disabled = true;
  write("outcome", "Saving. This can take a minute…");
  const outcome = await api.saveModel($("folder").value).then(
    ({ folder }) => `The model is saved in ${folder}`,
    (error) => `The model was not saved: ${error.message}`,
  );
  write("outcome", outcome);
  if (!$("saving").open) note(outcome);
  $("confirm").disabled = false;
}
