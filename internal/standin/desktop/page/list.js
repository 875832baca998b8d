// The virtual list: only rows near the viewport exist, and rows never yet
// reached count with a height that is too small, so one jump misses the end.

import { bem, div, span } from './dom.js';
import { render, state } from './state.js';

/** @import {VNode} from './dom.js' */
/** @typedef {{key: string, height: number, draw: () => VNode}} Item */

const ESTIMATED_HEIGHT = 30;
const OVERSCAN = 10;

/** The list learns its offset only from scroll events, which a hidden page does not get. @param {Event} event */
function onScroll(event) {
  const { scrollTop } = /** @type {Element} */ (event.target);
  if (scrollTop === state.list.scrollTop) return;
  state.list.backward = scrollTop < state.list.scrollTop;
  state.list.scrollTop = scrollTop;
  render();
}

/**
 * @param {string} key a new key remounts the list at its top
 * @param {Item[]} items
 */
export function virtualList(key, items) {
  if (state.list.key !== key) state.list = { key, scrollTop: 0, backward: false, measured: 0 };
  const { list } = state;

  const tops = [0];
  for (const item of items) tops.push(tops[tops.length - 1] + item.height);
  const indexAt = (/** @type {number} */ offset) => tops.findLastIndex((top) => top <= offset);
  const start = Math.max(0, indexAt(list.scrollTop) - (list.backward ? OVERSCAN : 0));
  const end = Math.min(items.length, indexAt(list.scrollTop + innerHeight) + 1 + (list.backward ? 0 : OVERSCAN));
  list.measured = Math.min(items.length, Math.max(list.measured, end));
  const height = tops[list.measured] + (items.length - list.measured) * ESTIMATED_HEIGHT;

  const rows = items.slice(start, end).map((item, i) =>
    span(
      {
        key: item.key,
        role: 'row',
        'aria-rowindex': start + i + 1,
        style: `position: absolute; top: ${tops[start + i]}px; height: ${item.height}px; width: 100%;`,
      },
      span({ role: 'gridcell', 'aria-colindex': 1 }, item.draw()),
    ),
  );
  const listClass = bem('module-conversation-list', state.narrow ? 'width-narrow' : 'width-wide');
  return div(
    {
      key,
      class: `ReactVirtualized__Grid ReactVirtualized__List ListView ${listClass}`,
      role: 'grid',
      onscroll: onScroll,
    },
    div({ class: 'ReactVirtualized__Grid__innerScrollContainer', role: 'row', style: `height: ${height}px;` }, rows),
  );
}
