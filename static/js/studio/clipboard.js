import { showNews } from "./notices.js";

/** `contents` has a text for each media type. */
export async function copy(contents, news) {
  if (!navigator.clipboard)
    throw new Error(gettext("The browser allows copying only on localhost or over https."));
  const blobs = Object.entries(contents).map(([type, text]) => [type, new Blob([text], { type })]);
  await navigator.clipboard.write([new ClipboardItem(Object.fromEntries(blobs))]);
  showNews(news);
}
