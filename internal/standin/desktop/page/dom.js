// A very small virtual DOM. Like React, it keeps an element for as long as its
// key stays, and touches only what changed, so observers see realistic mutations.

/**
 * @typedef {(event: any) => void} Listener
 * @typedef {Record<string, string | number | Listener | undefined | false>} Props
 *   Attributes, plus `key`, `on<event>` listeners, and `onmount`, which gets the
 *   new element and takes charge of its children.
 * @typedef {{tag: string, props: Props, children: (VNode | string)[]}} VNode
 * @typedef {VNode | string | false | undefined | null} Child
 */

const SVG_TAGS = ['svg', 'foreignObject'];

/** @type {WeakMap<Node, VNode>} */
const rendered = new WeakMap();

/**
 * @param {string} tag
 * @param {Props | string} props a string is the class attribute
 * @param {...(Child | Child[])} children
 * @returns {VNode}
 */
export function h(tag, props, ...children) {
  return {
    tag,
    props: typeof props === 'string' ? { class: props } : props,
    children: children.flat().flatMap((child) => (child ? [child] : [])),
  };
}

/**
 * @param {Props | string} props
 * @param {...(Child | Child[])} children
 */
export const div = (props, ...children) => h('div', props, ...children);

/**
 * @param {Props | string} props
 * @param {...(Child | Child[])} children
 */
export const span = (props, ...children) => h('span', props, ...children);

/**
 * @param {string} className
 * @param {Props} props
 * @param {...(Child | Child[])} children
 */
export const button = (className, props, ...children) =>
  h('button', { class: className, type: 'button', ...props }, ...children);

/**
 * Returns a class name followed by its `--modifier` forms.
 * @param {string} base
 * @param {...(string | false | undefined)} modifiers
 */
export function bem(base, ...modifiers) {
  return [base, ...modifiers.filter(Boolean).map((name) => `${base}--${name}`)].join(' ');
}

/**
 * @param {string} selector
 * @returns {HTMLElement | null}
 */
export const find = (selector) => document.querySelector(selector);

/**
 * Reports whether the platform's shortcut key is down: Cmd on macOS, Ctrl elsewhere.
 * @param {KeyboardEvent} event
 */
export const hasShortcutKey = (event) => (navigator.platform.startsWith('Mac') ? event.metaKey : event.ctrlKey);

/**
 * Makes the children of parent match nodes.
 * @param {Element} parent
 * @param {(VNode | string)[]} nodes
 */
export function patch(parent, nodes) {
  const old = new Map(identify([...parent.childNodes], (node) => rendered.get(node)));
  const wanted = identify(nodes, (node) => (typeof node === 'string' ? undefined : node));
  const kept = new Set(wanted.map(([id]) => id));
  for (const [id, node] of old) {
    if (!kept.has(id)) node.remove();
  }

  let next = parent.firstChild;
  for (const [id, vnode] of wanted) {
    const node = old.get(id) ?? create(vnode);
    update(node, vnode);
    if (node === next) next = next.nextSibling;
    else parent.insertBefore(node, next);
  }
}

/**
 * Pairs each item with an identity: its key, or else its tag, first class and rank among its like.
 * @template T
 * @param {T[]} items
 * @param {(item: T) => VNode | undefined} describe
 * @returns {[string, T][]}
 */
function identify(items, describe) {
  /** @type {Map<string, number>} */
  const seen = new Map();
  return items.map((item) => {
    const vnode = describe(item);
    const name = vnode?.props.key ?? String(vnode?.props.class).split(' ')[0];
    const kind = `${vnode?.tag}.${name}`;
    seen.set(kind, (seen.get(kind) ?? 0) + 1);
    return [`${kind}#${seen.get(kind)}`, item];
  });
}

/**
 * @param {VNode | string} vnode
 * @returns {ChildNode}
 */
function create(vnode) {
  if (typeof vnode === 'string') return document.createTextNode(vnode);
  const element = SVG_TAGS.includes(vnode.tag)
    ? document.createElementNS('http://www.w3.org/2000/svg', vnode.tag)
    : document.createElement(vnode.tag);
  for (const name of Object.keys(vnode.props).filter((prop) => prop.startsWith('on'))) {
    element.addEventListener(name.slice(2), (event) => {
      const listener = rendered.get(element)?.props[name];
      if (typeof listener === 'function') listener(event);
    });
  }
  if (typeof vnode.props.onmount === 'function') vnode.props.onmount(element);
  return element;
}

/**
 * @param {ChildNode} node
 * @param {VNode | string} vnode
 */
function update(node, vnode) {
  if (typeof vnode === 'string') {
    if (node.nodeValue !== vnode) node.nodeValue = vnode;
    return;
  }
  const element = /** @type {Element} */ (node);
  const before = rendered.get(node)?.props ?? {};
  for (const name of Object.keys({ ...before, ...vnode.props })) {
    const value = vnode.props[name];
    if (value === before[name] || name === 'key' || name.startsWith('on')) continue;
    if (value === undefined || value === false) element.removeAttribute(name);
    else element.setAttribute(name, String(value));
    if (name === 'value' && element instanceof HTMLInputElement) element.value = String(value);
  }
  rendered.set(node, vnode);
  if (!vnode.props.onmount) patch(element, vnode.children);
}
