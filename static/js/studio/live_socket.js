// The project's live socket, for updates and cursors. Its events go onto the bus as "live-" and their type.
import { emit, projectId } from "./studio.js";

const ANSWER_MS = 4000;
const waiting = new Map();
let socket;
let failures = 0;
let requests = 0;
let isSilent = false;

export const isLive = () => socket?.readyState === WebSocket.OPEN && navigator.onLine && !isSilent;

export function connectLive() {
  socket = new WebSocket(`${location.origin.replace("http", "ws")}/ws/projects/${projectId}/live`);
  socket.onopen = () => {
    failures = 0;
    isSilent = false;
    emit("live-resync");
  };
  socket.onmessage = ({ data }) => {
    const event = JSON.parse(data);
    isSilent = false;
    if (event.request_id) waiting.get(event.request_id)?.(event.type === "stored" ? event : null);
    else emit(`live-${event.type}`, event);
  };
  socket.onclose = () => {
    for (const answer of waiting.values()) answer(null);
    emit("live-closed");
    setTimeout(connectLive, Math.min(250 * 2 ** failures++, 4000));
  };
}

export function sendLive(message) {
  if (isLive()) socket.send(JSON.stringify(message));
}

/** Resolves to the server's receipt, or to null if that did not come, for whatever reason. */
export function sendUpdate(update) {
  const request_id = ++requests;
  return new Promise((resolve) => {
    const timer = setTimeout(() => {
      isSilent = true;
      waiting.get(request_id)(null);
    }, ANSWER_MS);
    waiting.set(request_id, (receipt) => {
      clearTimeout(timer);
      waiting.delete(request_id);
      resolve(receipt);
    });
    sendLive({ type: "update", request_id, ...update });
  });
}
