// The manuscript as one text. A chapter is fetched when the reader comes near it.
import { api } from "../api.js";
import { element, renderForPrint } from "../editor/render.js";
import { $ } from "./studio.js";

const scroll = $("#scroll");
// How tall a chapter is taken to be until it is there.
const EM_PER_WORD = 0.2;
const RETRY_MS = 3000;

const nearby = new IntersectionObserver(
  (entries) => {
    for (const { target, isIntersecting } of entries) if (isIntersecting) load(target);
  },
  { root: scroll, rootMargin: "150% 0px" },
);

async function load(chapter) {
  nearby.unobserve(chapter);
  const request = Number(chapter.dataset.request ?? 0) + 1;
  chapter.dataset.request = request;
  const page = await api("GET", `/documents/${chapter.dataset.chapter}`).catch(() => null);
  if (Number(chapter.dataset.request) !== request) return;
  if (!page) return setTimeout(() => chapter.isConnected && nearby.observe(chapter), RETRY_MS);
  const text = element("div", "formatted");
  text.innerHTML = renderForPrint(page.text.startsWith(`${page.name}\n`) ? `# ${page.text}` : page.text);
  if (!text.firstElementChild?.matches("h1, h2, h3")) text.prepend(element("h1", "", page.name));
  const edit = element("button", "button quiet", gettext("Open chapter"));
  edit.dataset.open = page.id;
  edit.ariaLabel = `${gettext("Open chapter")}: ${page.name}`;
  chapter.replaceChildren(edit, text);
  chapter.style.minHeight = "";
}

function placeholder({ dataset }) {
  const chapter = element("article", "");
  chapter.dataset.chapter = dataset.card;
  chapter.style.minHeight = `${10 + dataset.words * EM_PER_WORD}em`;
  chapter.append(element("span", "spinner"));
  nearby.observe(chapter);
  return chapter;
}

/** The chapters of these cards. Those that are there already stay, and the reader's place with them. */
export function drawScroll(cards) {
  const known = new Map([...scroll.children].map((each) => [each.dataset.chapter, each]));
  const wanted = cards
    .filter(({ dataset }) => dataset.status !== "notes")
    .map((card) => known.get(card.dataset.card) ?? placeholder(card));
  for (const each of new Set(known.values())) if (!wanted.includes(each)) each.remove();
  for (const [index, each] of wanted.entries())
    if (scroll.children[index] !== each) scroll.insertBefore(each, scroll.children[index] ?? null);
}

/** Once it is near again. */
export function reloadChapter(id) {
  const chapter = scroll.querySelector(`[data-chapter="${id}"]`);
  if (chapter) nearby.observe(chapter);
}
