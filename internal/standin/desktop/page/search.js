// Signal's search: fuzzy on names, and slower on message text.

import { later, render, state } from './state.js';

const MAX_MESSAGE_HITS = 500;

/** @param {string} text */
const fold = (text) => text.normalize('NFD').replace(/\p{M}/gu, '').toLowerCase();

/**
 * A shared start of four letters is enough, so "Archie" also finds "Alice Archer".
 * @param {string} name
 * @param {string} query
 */
function resembles(name, query) {
  const stem = query.slice(0, 4);
  return name.includes(query) || (stem.length === 4 && name.split(' ').some((word) => word.startsWith(stem)));
}

/** @param {string} query */
function findMessages(query) {
  return state.chats
    .flatMap((chat) =>
      chat.messages
        .filter((message) => !message.notice && !message.deleted && fold(message.text ?? '').includes(query))
        .map((message) => ({ chat, message })),
    )
    .sort((a, b) => b.message.sentAt - a.message.sentAt)
    .slice(0, MAX_MESSAGE_HITS);
}

/** @param {string} query */
export function search(query) {
  /** @type {typeof state.hits} */
  const hits = {};
  const folded = fold(query.trim());
  state.query = query;
  state.hits = hits;
  render();
  if (!folded) return;
  later('search', () => {
    hits.chats = state.chats.filter((chat) => resembles(fold(chat.name), folded));
    later('search', () => {
      hits.messages = findMessages(folded);
    });
  });
}
