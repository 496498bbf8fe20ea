// The project's socket. Its events go onto the bus under their type, or as "run-event" if they have a run.
import { api } from "../api.js";
import { $, emit, projectId } from "./studio.js";

const LARGEST_MESSAGE = 1_000_000;
let socket;
let failures = 0;

function show(state, text) {
  $("#connection").dataset.state = state;
  $("#connection span").textContent = text;
}

export function connect() {
  socket = new WebSocket(`${location.origin.replace("http", "ws")}/ws/projects/${projectId}`);
  socket.onopen = () => {
    failures = 0;
    show("online", gettext("Connected"));
    emit("connected");
  };
  socket.onmessage = ({ data }) => {
    const event = JSON.parse(data);
    if (event.type === "resync") emit("connected");
    else emit(event.run_id ? "run-event" : event.type, event);
  };
  socket.onclose = () => {
    show("offline", gettext("Reconnecting…"));
    emit("disconnected");
    // A refused socket does not say why; the API shows whether the login has expired.
    api("GET", `/projects/${projectId}`).catch(({ status }) => {
      if (status === 404)
        emit("error", { message: gettext("This project is in the bin, or you are no longer a member.") });
    });
    setTimeout(connect, Math.min(250 * 2 ** failures++, 4000));
  };
}

export function send(message) {
  const json = JSON.stringify(message);
  if (socket.readyState !== WebSocket.OPEN) {
    throw new Error(gettext("Not connected, so nothing was sent. Try again in a moment."));
  }
  if (new Blob([json]).size > LARGEST_MESSAGE) {
    throw new Error(gettext("This message is too long. Put the text in a document instead."));
  }
  socket.send(json);
}
