// Requests to the server. A failure is thrown as a `Refusal`, whose message is for the user.

const GONE = "The program does not answer. Start “embedalign review” again, and open the address that it prints.";
const RESTARTED = "The program was started again. Open the new address that it printed.";

export class Refusal extends Error {
  constructor(message, code = null, pair = null) {
    super(message);
    Object.assign(this, { code, pair });
  }
}

async function send(method, path, body) {
  const json = body && { body: JSON.stringify(body), headers: { "Content-Type": "application/json" } };
  const response = await fetch(path, { method, cache: "no-store", ...json }).catch(gone);
  if (response.ok) return response;
  if (response.status === 403) throw new Refusal(RESTARTED, 403);
  const { error, pair } = await response.json().catch(() => ({}));
  throw new Refusal(error ?? `The program failed, with error ${response.status}.`, response.status, pair);
}

function gone() {
  throw new Refusal(GONE);
}

const ask = async (...request) => (await send(...request)).json().catch(gone);

export const status = () => ask("GET", "/api/status");
export const pair = (index) => ask("GET", `/api/pairs/${index}`);
export const next = (query) => ask("POST", "/api/next", query);
export const accept = (index, links) => ask("PUT", `/api/pairs/${index}`, links);
export const withdraw = (index, saved) => ask("DELETE", `/api/pairs/${index}`, { saved });
export const keepEdits = (message) => ask("PUT", "/api/edits", message);
export const saveModel = (folder) => ask("POST", "/api/model", { folder });

export async function links() {
  const response = await send("GET", "/links");
  const name = /filename="?([^";]+)/.exec(response.headers.get("Content-Disposition"))?.[1] ?? "links.txt";
  return new File([await response.blob().catch(gone)], name);
}
