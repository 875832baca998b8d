// Finding elements and reading their text. Nothing here changes the page.

/**
 * @typedef {object} Settings
 * @property {Record<string, string>} profile selectors, by the field names of kinds.AppProfile
 * @property {[string, string][]} rename
 * @property {number} idleAfter milliseconds
 * @property {number} busyWait milliseconds
 */

/** @type {Settings} */
export const settings = { profile: {}, rename: [], idleAfter: 0, busyWait: 0 };
export const { profile } = settings;

/** A failure that the host knows by its reason, and words for the owner. */
export class Problem extends Error {
  /**
   * @param {string} reason
   * @param {string} [detail] never text from the page
   */
  constructor(reason, detail = '') {
    super(detail);
    this.reason = reason;
  }
}

/** @param {string} selector */
const renamed = (selector) => settings.rename.reduce((text, [from, to]) => text.replaceAll(from, to), selector);

/**
 * @param {string} selector
 * @param {ParentNode | null} [root] null holds nothing
 * @returns {HTMLElement | null}
 */
export const find = (selector, root = document) => root?.querySelector(renamed(selector)) ?? null;

/**
 * @param {string} selector
 * @param {ParentNode | null} [root]
 */
export const findAll = (selector, root = document) =>
  /** @type {HTMLElement[]} */ ([...(root?.querySelectorAll(renamed(selector)) ?? [])]);

/**
 * @param {Element} element
 * @param {string} selector
 */
export const matches = (element, selector) => element.matches(renamed(selector));

/**
 * Returns the text with its line breaks and emoji, which textContent loses.
 * @param {Node} node
 * @param {string} [skip]
 * @returns {string}
 */
export function rawText(node, skip) {
  if (node instanceof Text) return node.data;
  if (!(node instanceof Element) || (skip && matches(node, skip))) return '';
  if (node instanceof HTMLBRElement) return '\n';
  const emoji = node.getAttribute('data-emoji-value') ?? node.getAttribute('data-emoji');
  if (emoji === null) return [...node.childNodes].map((child) => rawText(child, skip)).join('');
  // Some versions draw one emoji as an img and a span side by side.
  const before = node.previousSibling;
  const twin = before instanceof HTMLImageElement && node instanceof HTMLSpanElement && rawText(before) === emoji;
  return twin ? '' : emoji;
}

/**
 * Is rawText without the direction marks that the app adds.
 * @param {Node | null} node
 * @param {string} [skip]
 */
export const textOf = (node, skip) => (node ? rawText(node, skip).replace(/[\u2066-\u2069\ufeff]/g, '') : '');
