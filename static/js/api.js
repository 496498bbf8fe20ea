import htmx from "../vendor/htmx.js";

class ApiError extends Error {
  constructor(message, status, body = {}) {
    super(message);
    this.status = status;
    this.body = body;
  }
}

const unreachable = () => new ApiError(gettext("The server cannot be reached. Try again in a moment."), 0);

export const csrfToken = () => document.cookie.match(/(?:^|; )csrftoken=([^;]*)/)?.[1] ?? "";

export function showSignedOut(signedOut) {
  document.querySelector("#signed-out").hidden = !signedOut;
}

/** Calls the REST API. A failure is an ApiError, with status 0 when the server was not reached. */
export async function request(method, path, body, { headers, signal } = {}) {
  let response;
  try {
    response = await fetch(`/api/v1${path}`, {
      method,
      body,
      signal,
      headers: { ...headers, "X-CSRFToken": csrfToken() },
    });
  } catch {
    throw unreachable();
  }
  showSignedOut(response.status === 401);
  if (response.ok) return response;
  const answer = await response.json().catch(() => ({}));
  throw new ApiError(answer.detail ?? gettext("The server could not do that."), response.status, answer);
}

export async function api(method, path, body, signal) {
  const headers = { "Content-Type": "application/json" };
  const response = await request(method, path, body && JSON.stringify(body), { headers, signal });
  return response.status === 204 ? null : response.json();
}

export async function upload(path, file, fields = {}) {
  const form = new FormData();
  for (const [name, value] of Object.entries(fields)) form.append(name, value);
  form.append("file", file);
  return (await request("POST", path, form)).json();
}

/** Puts a fragment that the server renders into `place`. */
export async function fetchInto(place, path) {
  await htmx.ajax("GET", path, { source: place, target: place }).catch(() => {
    // htmx gives no reason, and also rejects a request that a newer one has replaced.
    if (!place.matches(".htmx-request")) throw unreachable();
  });
}
