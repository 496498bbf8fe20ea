// Sending a file of up to gigabytes. Unlike fetch, XMLHttpRequest tells how much has gone.
import { csrfToken, showSignedOut } from "./api.js";

const LARGEST = 2 * 1024 ** 3;

/** `onProgress` gets the share that has been sent, from 0 to 1. */
export function uploadLarge(path, file, { onProgress, signal } = {}) {
  return new Promise((resolve, reject) => {
    const fail = (message) => reject(new Error(message));
    if (file.size > LARGEST) return fail(interpolate(gettext("“%s” is larger than 2 GB."), [file.name]));
    const [request, form] = [new XMLHttpRequest(), new FormData()];
    form.append("file", file);
    request.open("POST", `/api/v1${path}`);
    request.responseType = "json";
    request.setRequestHeader("X-CSRFToken", csrfToken());
    request.upload.onprogress = ({ loaded, total }) => onProgress?.(loaded / total);
    request.onload = () => {
      const { status, response } = request;
      showSignedOut(status === 401);
      if (status < 300) resolve(response);
      // Without a reason, it is a proxy's answer.
      else if (status === 413 && !response)
        fail(gettext("The proxy in front of this studio refuses so large a file. Tell the studio's owner."));
      else fail(response?.detail ?? gettext("The server could not do that."));
    };
    request.onerror = () => fail(gettext("The server cannot be reached. Try again in a moment."));
    request.onabort = () => fail("");
    signal?.addEventListener("abort", () => request.abort());
    request.send(form);
  });
}
