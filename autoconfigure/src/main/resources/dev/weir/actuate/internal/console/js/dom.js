// Builds the page from elements and text nodes alone, so that no key or name is ever read as markup.

const SVG_TAGS = new Set(['svg', 'path', 'line', 'rect']);
const EVENTS = ['onclick', 'onsubmit', 'oninput', 'onpointermove', 'onpointerleave'];

export const find = selector => document.querySelector(selector);

const isShown = value => value !== undefined && value !== null && value !== false && value !== '';
const nodesOf = children =>
  children
    .flat(Infinity)
    .filter(isShown)
    .map(child => (child instanceof Node ? child : new Text(child)));

// Takes a tag with any classes, as in 'p.note', then any attributes, then the children.
export function h(tagAndClasses, ...rest) {
  const [tag, ...classes] = tagAndClasses.split('.');
  const element = SVG_TAGS.has(tag)
    ? document.createElementNS('http://www.w3.org/2000/svg', tag)
    : document.createElement(tag);
  const attributes = rest[0]?.constructor === Object ? rest.shift() : {};
  for (const [name, value] of Object.entries({
    ...attributes,
    class: [...classes, attributes.class].join(' ').trim(),
  })) {
    if (EVENTS.includes(name)) element[name] = value;
    else if (isShown(value)) element.setAttribute(name, value);
  }
  element.append(...nodesOf(rest));
  return element;
}

// Makes an element's children like these. What has not changed stays, and so do the focus, a selection and typed text.
// If the focused element goes, the nearest part of the page takes the focus.
export function show(parent, ...children) {
  const focused = document.activeElement;
  const fallbacks = [focused, focused?.closest('section'), focused?.closest('main')];
  patchChildren(parent, nodesOf(children));
  if (document.activeElement !== focused)
    fallbacks.find(element => element?.isConnected)?.focus({ preventScroll: true });
}

// An element with a data-id is only ever reused for the same id, so that a focused button keeps its meaning.
const identity = node => `${node.nodeName} ${node.dataset?.id ?? ''}`;

function patchChildren(parent, wanted) {
  const spare = new Map();
  for (const node of parent.childNodes) spare.set(identity(node), [...(spare.get(identity(node)) ?? []), node]);
  const kept = wanted.map(node => patch(spare.get(identity(node))?.shift(), node));
  [...spare.values()].flat().forEach(node => node.remove());
  kept.forEach(
    (node, place) => parent.childNodes[place] === node || parent.insertBefore(node, parent.childNodes[place] ?? null),
  );
}

function patch(node, wanted) {
  if (!node || node === wanted) return wanted;
  if (node instanceof Text) {
    if (node.data !== wanted.data) node.data = wanted.data;
    return node;
  }
  node
    .getAttributeNames()
    .filter(name => !wanted.hasAttribute(name))
    .forEach(name => node.removeAttribute(name));
  for (const { name, value } of wanted.attributes) {
    if (node.getAttribute(name) !== value) node.setAttribute(name, value);
  }
  for (const event of EVENTS) node[event] = wanted[event];
  patchChildren(node, [...wanted.childNodes]);
  return node;
}

// Asks for the whole page to be drawn again from its state.
export const redraw = () => document.dispatchEvent(new Event('redraw'));
