// Moving between tabs, lists and chats. Every move lands after a delay.

import { hasShortcutKey } from './dom.js';
import { loadFirstMessages, rememberPosition } from './history.js';
import { later, nextSerial, state } from './state.js';

/** @import {Chat, Message, OpenChat} from './state.js' */

/** @param {Partial<Pick<typeof state, 'archive' | 'folder' | 'unreadFilter' | 'narrow'>>} change */
export function changeView(change) {
  later('switch', () => Object.assign(state, change));
}

/** @param {string} tab */
export function switchTab(tab) {
  later('switch', () => {
    if (tab === state.tab) return;
    const chat = state.open?.chat;
    unmountChat();
    state.tab = tab;
    state.list.key = '';
    if (chat) mountChat(chat);
  });
}

/**
 * @param {Chat | undefined} chat undefined closes the open chat
 * @param {Message} [target] the message to show
 */
export function openChat(chat, target) {
  later('switch', () => showChat(chat, target));
}

/**
 * Is openChat without the delay.
 * @param {Chat | undefined} chat
 * @param {Message} [target]
 */
export function showChat(chat, target) {
  if (chat === state.open?.chat && !target) return;
  unmountChat();
  if (!chat) return;
  if (chat.archived) state.archive = true;
  if (chat.markedUnread) {
    chat.markedUnread = false;
    state.record.marksCleared.push(chat.id);
  }
  mountChat(chat, target);
}

/** Ctrl+Shift+C, or Cmd+Shift+C on macOS, closes the open chat. @param {KeyboardEvent} event */
export function onGlobalKey(event) {
  if (hasShortcutKey(event) && event.shiftKey && event.key.toLowerCase() === 'c') openChat(undefined);
}

function unmountChat() {
  const { open } = state;
  if (!open) return;
  rememberPosition(open);
  if (open.draftChanged) open.chat.draftAt = Date.now();
  state.open = undefined;
  state.dialog = false;
}

/**
 * @param {Chat} chat
 * @param {Message} [target]
 */
function mountChat(chat, target) {
  /** @type {OpenChat} */
  const open = { chat, key: nextSerial(), start: 0, end: 0, loading: true, atBottom: true, readMore: new Map() };
  state.open = open;
  if (state.tab !== 'Chats') return;
  loadFirstMessages(open, target);
  later('load', () => {
    open.editorLoaded = true;
  });
}
