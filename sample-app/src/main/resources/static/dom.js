export const find = selector => document.querySelector(selector);

export const fromTemplate = selector => find(selector).content.firstElementChild.cloneNode(true);

// Leaves unchanged text alone, as a screen reader would read it out again.
export function setText(element, text) {
  if (element.textContent !== String(text)) element.textContent = text;
}
