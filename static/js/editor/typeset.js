// The elements that draw formulas, diagrams and citations, wherever they appear. Each holds its source as its text.
// A page that shows rendered Markdown needs only this module, which templates/documents/typeset.html includes.
import { citationAt } from "./notation.js";
import { knownReferences } from "./references.js";

const MOST_REMEMBERED = 500;
const TYPING_PAUSE = 400;

const element = (tag, className, textContent) =>
  Object.assign(document.createElement(tag), { className, textContent });

/** A reply is drawn anew at each frame while it streams. */
function remembered(cache, key, make) {
  if (cache.size > MOST_REMEMBERED && !cache.has(key)) cache.delete(cache.keys().next().value);
  if (!cache.has(key)) cache.set(key, make());
  return cache.get(key);
}

class Typeset extends HTMLElement {
  connectedCallback() {
    if (this.source === undefined) this.change(this.textContent);
  }
  change(source) {
    this.source = source;
    this.draw();
  }
  show(...parts) {
    this.classList.remove("failed");
    this.replaceChildren(...parts);
    this.classList.add("drawn");
    this.dispatchEvent(new Event("typeset", { bubbles: true }));
  }
  fail(reason) {
    this.show(element("code", "", this.source.trimEnd()), " ", element("small", "", reason));
    this.classList.add("failed");
  }
}

let katex = null;
let loadingKatex = null;
const formulas = new Map();

async function loadKatex() {
  const href = new URL("../../vendor/katex.css", import.meta.url);
  const sheet = Object.assign(document.createElement("link"), { rel: "stylesheet", href });
  const styled = new Promise((done) => Object.assign(sheet, { onload: done, onerror: done }));
  document.head.append(sheet);
  [{ default: katex }] = await Promise.all([import("../../vendor/katex.js"), styled]);
}

function typesetFormula(tex, displayMode) {
  try {
    // Without trust, the commands for links, images and HTML do nothing.
    const html = katex.renderToString(tex, { displayMode, trust: false, strict: "ignore", maxSize: 20 });
    // The content security policy refuses a style attribute, but not a style that a script sets.
    return { html: html.replaceAll(' style="', ' data-style="') };
  } catch (error) {
    return { problem: error.rawMessage ?? error.message };
  }
}

class Formula extends Typeset {
  async draw() {
    loadingKatex ??= loadKatex().catch(() => {});
    if (!katex) await loadingKatex;
    if (!katex) return;
    const display = this.hasAttribute("display");
    const { html, problem } = remembered(formulas, display + this.source, () =>
      typesetFormula(this.source, display),
    );
    if (problem) return this.fail(problem);
    const holder = Object.assign(document.createElement("span"), { innerHTML: html });
    for (const part of holder.querySelectorAll("[data-style]")) part.style.cssText = part.dataset.style;
    this.show(...holder.childNodes);
  }
}

const diagrams = new Map();

/** The server draws it, as it does for an export. The signature lets a visitor have one that the server showed. */
async function fetchDiagram(source, signature) {
  const entry = diagrams.get(source) ?? {};
  try {
    const response = await fetch("/diagram", { method: "POST", body: JSON.stringify({ source, signature }) });
    entry.answer = await response.json();
    if (!response.ok && response.status !== 422) diagrams.delete(source);
  } catch {
    entry.answer = { detail: gettext("The server cannot be reached. Try again in a moment.") };
    diagrams.delete(source);
  }
}

class Diagram extends Typeset {
  async draw() {
    const { source } = this;
    // While it is being typed, the last picture stays.
    if (this.matches(".drawn") && !diagrams.has(source))
      await new Promise((done) => setTimeout(done, TYPING_PAUSE));
    if (source !== this.source) return;
    const entry = remembered(diagrams, source, () => ({}));
    entry.fetching ??= fetchDiagram(source, this.getAttribute("signature") ?? "");
    if (!entry.answer) await entry.fetching;
    if (source !== this.source) return;
    const { svg, width, height, detail } = entry.answer;
    if (!svg) return this.fail(detail);
    // As an image, it can run nothing and fetch nothing.
    entry.src ??= `data:image/svg+xml,${encodeURIComponent(svg)}`;
    this.show(Object.assign(new Image(width, height), { src: entry.src, alt: source }));
  }
}

class Citation extends Typeset {
  draw() {
    const references = knownReferences();
    const works = citationAt(this.source, 0)?.works;
    if (!references || !works) return this.replaceChildren(this.source);
    const parts = works.flatMap(({ key, prefix, suffix, suppressAuthor }) => {
      const reference = references.get(key);
      const label = (suppressAuthor && reference?.label.match(/\d+$/)?.[0]) || reference?.label;
      const name = element("span", reference ? "" : "unknown", label ?? `@${key}?`);
      name.title = reference?.summary ?? gettext("No reference has this key.");
      return ["; ", prefix && `${prefix} `, name, suffix];
    });
    this.show("(", ...parts.slice(1), ")");
  }
}

customElements.define("tex-math", Formula);
customElements.define("mermaid-diagram", Diagram);
customElements.define("cited-works", Citation);
