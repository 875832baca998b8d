// When Signal counts the owner as present, and what it then marks as read.

import { state } from './state.js';

/** @import {Chat, Message} from './state.js' */

const INPUT_LASTS_MS = 15_000;
const WHEEL_LASTS_MS = 1000;

/** Focus here is the desktop's, which neither emulation nor injected input changes. */
export function isActive() {
  const { focused, inputAt, wheelAt } = state.activity;
  const now = performance.now();
  return focused ? now < inputAt + INPUT_LASTS_MS : now < wheelAt + WHEEL_LASTS_MS;
}

/**
 * Counts all input, whether or not a script made it.
 * @param {() => void} onInput
 */
export function watchInput(onInput) {
  for (const type of ['click', 'keydown', 'mousedown', 'mousemove', 'touchstart', 'wheel']) {
    const listener = () => {
      state.activity.inputAt = performance.now();
      if (type === 'wheel') state.activity.wheelAt = performance.now();
      onInput();
    };
    document.addEventListener(type, listener, { capture: true, passive: true });
  }
}

/**
 * @param {Chat} chat
 * @returns {Message[]} oldest first
 */
export function unreadMessages(chat) {
  if (chat.unread === 0) return [];
  return chat.messages.filter((message) => !message.outgoing && !message.notice).slice(-chat.unread);
}

/**
 * Marks everything up to a message as read, and reports whether that changed anything.
 * @param {Chat} chat
 * @param {Message} newest
 */
export function markRead(chat, newest) {
  const read = unreadMessages(chat).filter((message) => message.sentAt <= newest.sentAt);
  chat.unread -= read.length;
  if (chat.barrier !== 'request') {
    state.record.receipts.push(...read.map(({ id }) => ({ chatId: chat.id, messageId: id })));
  }
  return read.length > 0;
}
