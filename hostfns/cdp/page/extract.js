// Reads the fields that a skill asks for.

import { find, findAll, matches, Problem, textOf } from './dom.js';

/** @typedef {{select?: string, attr?: string, skip?: string, exists?: boolean, all?: boolean, fields?: Fields}} Field */
/** @typedef {Record<string, Field>} Fields */
/** @typedef {(element: Element) => Record<string, unknown>} Reader */

const MAX_VALUES = 1_000_000;
const MAX_CHARACTERS = 32 << 20;

/**
 * Returns a reader that gives up before a skill's fields can freeze the app.
 * @param {Fields | undefined} fields
 * @param {boolean} [detach] read from a copy, so that no selector can test the rest of the page
 * @returns {Reader}
 */
export function fieldReader(fields, detach) {
  let values = 0;
  let characters = 0;

  /**
   * @param {Element} element
   * @param {Field} field
   */
  function value(element, field) {
    if (++values > MAX_VALUES) throw new Problem('too-much');
    if (field.fields) return record(element, field.fields);
    const text = field.attr ? (element.getAttribute(field.attr) ?? '') : textOf(element, field.skip);
    characters += text.length;
    if (characters > MAX_CHARACTERS) throw new Problem('too-much');
    return text;
  }

  /**
   * @param {Element} element
   * @param {Field} field
   */
  function lookUp(element, field) {
    const { select } = field;
    if (!select) return value(element, field);
    if (field.exists) return matches(element, select) || find(select, element) ? true : undefined;
    if (field.all) {
      const all = findAll(select, element);
      return all.length > 0 ? all.map((match) => value(match, field)) : undefined;
    }
    const first = find(select, element);
    return first ? value(first, field) : undefined;
  }

  /**
   * @param {Element} element
   * @param {Fields} wanted
   * @returns {Record<string, unknown>}
   */
  function record(element, wanted) {
    return Object.fromEntries(Object.entries(wanted).map(([name, field]) => [name, lookUp(element, field)]));
  }

  return (element) => (fields ? record(detach ? /** @type {Element} */ (element.cloneNode(true)) : element, fields) : {});
}
