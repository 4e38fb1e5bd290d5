// Making elements. A string always becomes text, so nothing from a log or a label can be markup.

export const byId = id => document.getElementById(id);
export const all = (selector, root = document) => [...root.querySelectorAll(selector)];

const present = children => children.flat(Infinity).filter(child => child || child === 0);

function fill(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === 'function') node.addEventListener(name, value);
    // The content security policy forbids the attribute, but not the property.
    else if (name === 'style') node.style.cssText = value;
    else if (value !== false) node.setAttribute(name, value === true ? '' : value);
  }
  node.append(...present(children));
  return node;
}

/** An attribute that is a function listens for the event of its name. Children that are false or null are left out. */
export function element(tag, attributes = {}, ...children) {
  return fill(document.createElement(tag), attributes, children);
}

export function shape(tag, attributes = {}, ...children) {
  return fill(document.createElementNS('http://www.w3.org/2000/svg', tag), attributes, children);
}

export function setChildren(node, ...children) {
  node.replaceChildren(...present(children));
}

const drawn = new WeakMap();

/** Draws only if `data` has changed, so that a button does not vanish under a finger. Gives whether it drew. */
export function redraw(node, data, draw) {
  const key = JSON.stringify(data);
  if (drawn.get(node) === key) return false;
  setChildren(node, draw());
  drawn.set(node, key);
  return true;
}

/** Only for pieces of the report from /view/, in which the server has escaped all text. */
export function reportMarkup(markup) {
  const template = element('template');
  template.innerHTML = markup; // eslint-disable-line no-restricted-properties
  const content = document.importNode(template.content, true);
  for (const node of all('[data-style]', content)) node.style.cssText = node.dataset.style;
  return content;
}

/** Shows why something that the user asked for did not happen. */
export function complain(error) {
  const box = byId('complaint');
  const dismiss = element('button', {type: 'button', click: () => setChildren(box)}, 'Dismiss');
  setChildren(box, element('div', {class: 'notice fail'}, element('p', {}, error.message), dismiss));
}

/** It cannot be pressed again until its action has ended. */
export function actionButton(text, action, attributes = {}) {
  const button = element('button', {type: 'button', ...attributes}, text);
  button.addEventListener('click', async () => {
    button.disabled = true;
    await action().catch(complain);
    button.disabled = false;
  });
  return button;
}

/** A list to choose from. `choices` are pairs of a value and its text. */
export function chooser(name, choices, chosen, change = () => {}) {
  const options = choices.map(([value, text]) => element('option', {value, selected: `${value}` === `${chosen}`}, text));
  return element('select', {'aria-label': name, change: event => change(event.target.value)}, options);
}

export const emptyNote = (...children) => element('p', {class: 'empty'}, children);
