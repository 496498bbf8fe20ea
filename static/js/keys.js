// Keys that are not meant for an input method.

// Safari ends a composition before it sends the key that ended it, which has key code 229.
const isKey = (name) => (event) => event.key === name && !event.isComposing && event.keyCode !== 229;
export const isEnter = isKey("Enter");
export const isEscape = isKey("Escape");
