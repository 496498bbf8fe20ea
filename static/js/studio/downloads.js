// The first import or export may wait while the server fetches pandoc or a font.
import { api } from "../api.js";
import { showNews } from "./notices.js";
import { projectId } from "./studio.js";

/** Shows `message` until the promise `work` settles, and the download's progress while there is one. */
export async function withProgress(message, work) {
  let working = true;
  const poll = async () => {
    const { text } = await api("GET", `/projects/${projectId}/converter-download`).catch(() => ({}));
    if (!working) return;
    showNews(text || message, { stays: true });
    timer = setTimeout(poll, 700);
  };
  let timer = setTimeout(poll, 1000);
  showNews(message, { stays: true });
  try {
    return await work;
  } finally {
    working = false;
    clearTimeout(timer);
    showNews("");
  }
}
