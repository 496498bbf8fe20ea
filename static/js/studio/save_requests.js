// The requests that save typing, for an open document and for what a closed tab left.
import { fromBase64, mergeUpdates, toBase64 } from "../../vendor/editor.js";
import { api } from "../api.js";
import { isLive, sendUpdate } from "./live_socket.js";
import { memberId } from "./studio.js";

export const RETRY_MS = 3000;
/** Each well within what the server takes. */
export const UPDATES_AT_ONCE = 1000;
const LARGEST_ON_SOCKET = 60_000;
let timeout = 10_000;

/** The document or the right to edit it is gone. A proxy's 403 or 404 has no `detail`. */
export const isRefusal = (error) => [403, 404].includes(error?.status) && Boolean(error.body.detail);

/** The same thing would be turned down again. */
export const isUnacceptable = (error) => [409, 413, 422].includes(error?.status);

/** A request that hangs would hold up every later save. Each wait is longer, so that a slow line gets through. */
async function request(method, path, body) {
  const controller = new AbortController();
  const timer = setTimeout(() => {
    timeout *= 2;
    controller.abort();
  }, timeout);
  try {
    return await api(method, path, body, controller.signal);
  } finally {
    clearTimeout(timer);
  }
}

export const fetchPage = (id) => request("GET", `/documents/${id}`);

export async function fetchState(id) {
  const { state, ...about } = await request("GET", `/documents/${id}/live`);
  return { ...about, state: fromBase64(state) };
}

/** Sending an update twice does no harm, so whatever goes wrong on the socket, HTTP gives the verdict. */
export async function storeUpdates(id, epoch, updates) {
  const update = mergeUpdates(updates);
  const body = { epoch, update: toBase64(update), member_id: memberId };
  const overSocket = isLive() && update.length <= LARGEST_ON_SOCKET;
  const receipt = overSocket && (await sendUpdate({ document_id: id, ...body }));
  return { ...(receipt || (await request("POST", `/documents/${id}/live`, body))), update };
}

/** For typing that no longer fits the server's Yjs state, as after a backup was restored. The server merges it. */
export function mergeText(id, base_text, { text, save_id }) {
  const body = { text, save_id, base_text, base_revision: 0, keep: "both", member_id: memberId };
  return request("PUT", `/documents/${id}`, body);
}
