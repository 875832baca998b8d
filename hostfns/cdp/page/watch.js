// Reports changes to the mounted rows. It runs only when the page changes, and takes no turn.

import { isChatRow, readRow, rowElements } from './look.js';

/** @import {Row} from './look.js' */

/** The host asks again at once, so this only shows it that the page is alive. */
const HEARTBEAT_MS = 20_000;
/** A watcher that the host has not asked for so long has lost its host. */
const ABANDONED_MS = 120_000;

/** @type {Map<string, () => Promise<Row[]>>} */
const watchers = new Map();

/** @param {string} id */
function startWatcher(id) {
  /** @type {Map<string, string>} */
  const reported = new Map();
  /** @type {Row[]} */
  const changes = [];
  let askedAt = performance.now();
  let wake = () => {};

  const look = () => {
    if (performance.now() - askedAt > ABANDONED_MS) {
      observer.disconnect();
      watchers.delete(id);
      return;
    }
    for (const row of rowElements().filter(isChatRow).map(readRow)) {
      const state = JSON.stringify(row);
      if (reported.get(row.id) !== state) changes.push(row);
      reported.set(row.id, state);
    }
    if (changes.length > 0) wake();
  };
  const observer = new MutationObserver(look);
  observer.observe(document, { subtree: true, childList: true, characterData: true, attributeFilter: ['datetime', 'data-id'] });
  look();

  return async () => {
    askedAt = performance.now();
    if (changes.length === 0) {
      await new Promise((resolve) => {
        wake = () => resolve(undefined);
        setTimeout(resolve, HEARTBEAT_MS);
      });
    }
    return changes.splice(0);
  };
}

/** Returns each state that a row has been in since the last call; at first, every mounted row. @param {string} id */
export function nextRows(id) {
  const next = watchers.get(id) ?? startWatcher(id);
  watchers.set(id, next);
  return next();
}
