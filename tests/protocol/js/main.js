// Lets pytest work a tab: a line of JSON in names a method, and a line out gives its result and the screen.

import { createInterface } from "node:readline";
import { Tab } from "./tab.js";

let tab;
for await (const line of createInterface({ input: process.stdin })) {
  const [method, fields] = JSON.parse(line);
  if (method === "open") tab = new Tab();
  try {
    console.log(JSON.stringify({ result: (await tab[method](fields)) ?? null, screen: tab.screen }));
  } catch (error) {
    console.log(JSON.stringify({ failure: error.stack }));
  }
}
