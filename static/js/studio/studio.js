// What the studio's modules share: the project, a bus for events, and this browser's notes on the project.
import { showProblem } from "./notices.js";

export const projectId = document.body.dataset.project;
export const memberId = document.body.dataset.member;
export const isViewer = document.body.dataset.role === "viewer";
export const isSuggesting = () => document.body.classList.contains("suggesting");
export const $ = (selector) => document.querySelector(selector);

const bus = new EventTarget();
export const emit = (name, detail) => bus.dispatchEvent(new CustomEvent(name, { detail }));
export const on = (name, listener) => bus.addEventListener(name, (event) => listener(event.detail));

/** Handles clicks on matching elements, those in fragments that arrive later included. */
export function onClick(selector, listener) {
  document.addEventListener("click", async (event) => {
    const element = event.target.closest(selector);
    try {
      if (element) await listener(element);
    } catch (error) {
      showProblem(error.message);
    }
  });
}

/** A screen reader reads a live region out each time that it is written, changed or not. */
export function setText(selector, text) {
  if ($(selector).textContent !== text) $(selector).textContent = text;
}

const prefix = `cocreate:${document.body.dataset.user}:${projectId}:`;
export const notes = {
  get: (name) => JSON.parse(localStorage.getItem(prefix + name)),
  names: (start) =>
    Object.keys(localStorage)
      .filter((key) => key.startsWith(prefix + start))
      .map((key) => key.slice(prefix.length)),
  /** Gives whether the store had room. */
  set(name, value) {
    try {
      if (value) localStorage.setItem(prefix + name, JSON.stringify(value));
      else localStorage.removeItem(prefix + name);
      return true;
    } catch {
      // A full store must not stop the save to the server.
      return false;
    }
  },
};
