// Which messages of the open chat are loaded, and what scrolling does to that.

import { isActive, markRead, unreadMessages } from './activity.js';
import { find } from './dom.js';
import { append, later, render, state } from './state.js';

/** @import {Chat, Message, OpenChat} from './state.js' */

const BATCH = 30;
const MAX_LOADED = 250;
const NEAR_BOTTOM_PX = 15;

export const scroller = () => find('.module-timeline__messages__container');

/** @param {OpenChat} open */
export const hasNewest = (open) => open.end === open.chat.messages.length;

/** @param {Message | undefined} message */
const elementOf = (message) => find(`[data-message-id="${CSS.escape(message?.id ?? '')}"]`);

/**
 * Returns the indexes of the messages in the viewport.
 * @param {OpenChat} open
 */
function visibleIndexes(open) {
  const frame = scroller()?.getBoundingClientRect();
  if (!frame) return [];
  return [...document.querySelectorAll('[data-message-id]')].flatMap((item, i) => {
    const { top, bottom } = item.getBoundingClientRect();
    return bottom > frame.top && top < frame.bottom ? [open.start + i] : [];
  });
}

function scrollToBottom() {
  const element = scroller();
  if (element) element.scrollTop = element.scrollHeight;
}

/**
 * Changes the loaded range after the load delay, unless the chat has closed by then.
 * @param {OpenChat} open
 * @param {() => void} change
 */
function load(open, change) {
  open.loading = true;
  later('load', () => {
    if (state.open !== open) return;
    open.loading = false;
    change();
  });
}

/**
 * @param {OpenChat} open
 * @param {number} start
 * @param {number} end
 */
function showRange(open, start, end) {
  open.start = Math.max(0, start);
  open.end = Math.min(open.chat.messages.length, end);
  render();
}

/** @param {OpenChat} open */
function showNewest(open) {
  const { length } = open.chat.messages;
  open.atBottom = true;
  showRange(open, length - BATCH, length);
  scrollToBottom();
}

/**
 * Like showRange, but what the reader sees stays where it is.
 * @param {OpenChat} open
 * @param {number} start
 * @param {number} end
 */
function extendRange(open, start, end) {
  const anchor = elementOf(open.chat.messages[visibleIndexes(open)[0]]);
  const top = () => anchor?.getBoundingClientRect().top ?? 0;
  const before = top();
  showRange(open, start, end);
  scroller()?.scrollBy(0, top() - before);
}

/**
 * A chat opens at the target, else at its first unread, else where it was left, else at its end.
 * @param {OpenChat} open
 * @param {Message} [target]
 */
export function loadFirstMessages(open, target) {
  load(open, () => {
    const { messages, leftAt } = open.chat;
    const [firstUnread] = unreadMessages(open.chat);
    if (firstUnread) open.divider = messages.indexOf(firstUnread);
    const index = target ? messages.indexOf(target) : (open.divider ?? leftAt);
    if (index === undefined) {
      showNewest(open);
      return;
    }
    showRange(open, index - BATCH, index + BATCH + 1);
    elementOf(messages[index])?.scrollIntoView();
    open.atBottom = isAtBottom(open);
  });
}

/** @param {OpenChat} open */
function isAtBottom(open) {
  const element = scroller();
  if (!element || !hasNewest(open)) return false;
  return element.scrollHeight - element.scrollTop - element.clientHeight < NEAR_BOTTOM_PX;
}

/** @param {OpenChat} open */
export function rememberPosition(open) {
  if (open.end > 0) open.chat.leftAt = isAtBottom(open) ? undefined : visibleIndexes(open)[0];
}

/**
 * The scroll-down button. Far from the end, one click is not enough.
 * @param {OpenChat} open
 */
export function scrollDown(open) {
  if (open.loading) return;
  if (hasNewest(open) || !open.scrolledDown) scrollToBottom();
  else load(open, () => showNewest(open));
  open.scrolledDown = true;
}

/**
 * Adds a message to a chat. An open chat shows it only if its newest end is loaded.
 * @param {Chat} chat
 * @param {Partial<Message>} partial
 * @param {boolean} justSent
 */
export function addMessage(chat, partial, justSent) {
  const open = state.open?.chat === chat ? state.open : undefined;
  const adjoins = open && open.end === chat.messages.length;
  const follow = open && (justSent || isAtBottom(open));
  const message = append(chat, partial);
  if (!chat.muted) chat.archived = false;
  if (adjoins) showRange(open, open.start, open.end + 1);
  else if (open && justSent) showNewest(open);
  if (follow) scrollToBottom();
  return message;
}

function checkViewport() {
  const { open } = state;
  if (!open || open.loading) return;
  const visible = visibleIndexes(open);
  if (visible.length === 0) return;
  const last = visible[visible.length - 1];

  if (visible[0] === open.start && open.start > 0) {
    load(open, () => extendRange(open, open.start - BATCH, Math.min(open.end, open.start - BATCH + MAX_LOADED)));
  } else if (last === open.end - 1 && !hasNewest(open)) {
    load(open, () => extendRange(open, Math.max(open.start, open.end + BATCH - MAX_LOADED), open.end + BATCH));
  }

  const read = isActive() && markRead(open.chat, open.chat.messages[last]);
  if (read || open.atBottom !== isAtBottom(open)) {
    open.atBottom = isAtBottom(open);
    render();
  }
}

let frameRequest = 0;

/** Loads and marks as read at the next frame. A hidden page has no frames, so it does neither. */
export function checkViewportSoon() {
  cancelAnimationFrame(frameRequest);
  frameRequest = requestAnimationFrame(checkViewport);
}
