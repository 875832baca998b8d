// Reports changes to the mounted rows. It runs only when the page changes, and takes no turn.

import { isChatRow, leftPane, listName, listStartMounted, readRow, rowElements } from './look.js';

/** @import {Row} from './look.js' */

/** The host asks again at once, so this only shows it that the page is alive. */
const HEARTBEAT_MS = 20_000;
/** A watcher that the host has not asked for so long has lost its host. */
const ABANDONED_MS = 120_000;

/** @type {Map<string, () => Promise<{rows: Row[], unseen: boolean}>>} */
const watchers = new Map();

const unreadInTitle = () => Number(/\((\d+)\)/.exec(document.title)?.[1] ?? 0);

/** A new message moves its chat to the top of the inbox. */
const inboxTopMounted = () => leftPane() && listName() === 'inbox' && listStartMounted();

/** @param {string} id */
function startWatcher(id) {
  /** @type {Map<string, string>} */
  const reported = new Map();
  /** @type {Row[]} */
  const changes = [];
  let unread = unreadInTitle();
  let unseen = false;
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
    unseen ||= unreadInTitle() > unread && !inboxTopMounted();
    unread = unreadInTitle();
    if (changes.length > 0 || unseen) wake();
  };
  const observer = new MutationObserver(look);
  observer.observe(document, { subtree: true, childList: true, characterData: true, attributeFilter: ['datetime', 'data-id'] });
  look();

  return async () => {
    askedAt = performance.now();
    if (changes.length === 0 && !unseen) {
      await new Promise((resolve) => {
        wake = () => resolve(undefined);
        setTimeout(resolve, HEARTBEAT_MS);
      });
    }
    const news = { rows: changes.splice(0), unseen };
    unseen = false;
    return news;
  };
}

/**
 * Returns each state that a row has been in since the last call (at first, every
 * mounted row), and whether a message came whose row may be out of sight.
 * @param {string} id
 */
export function nextRows(id) {
  const next = watchers.get(id) ?? startWatcher(id);
  watchers.set(id, next);
  return next();
}
