// The open chat: opening it, and loading its timeline.

import { find, Problem, profile } from './dom.js';
import { fieldReader } from './extract.js';
import { DRAW_MS, revealRow, showChatsTab } from './list.js';
import { chatTitle, inChat, openChatId, readItem, rowOf, timelineItems } from './look.js';
import { claim, hasFocus, lastSeenRow, mustStayUnread, pause, press, setScroll, STEP_MS, turn, until, within } from './turn.js';

/** @import {Fields} from './extract.js' */
/** @import {ChatRef} from './look.js' */

/** A chat that is still loading looks just like an empty one. */
const EMPTY_CHAT_MS = 1500;
const EXPAND_MS = 1000;
const NUDGE_MS = 100;
const MARK_MS = 3000;

/** Every step checks this again, since the owner can switch chats at any time. @param {string} id */
export function assertOpen(id) {
  if (openChatId() !== id) throw new Problem('switched');
}

/** @param {string} id */
async function awaitTimeline(id) {
  const loaded = () => openChatId() !== id || timelineItems().length > 0;
  if (await within(EMPTY_CHAT_MS, loaded)) return;
  if (!inChat(profile.Timeline)) throw new Problem('markup', 'timeline');
  if (!inChat(profile.HaveNewest)) await until('load the chat', loaded);
  else if (inChat(profile.Message)) throw new Problem('markup', 'item');
}

/** @param {ChatRef} chat */
export async function openChat(chat) {
  await showChatsTab();
  if (openChatId() !== chat.id) {
    await claim();
    await revealRow(chat);
    if (mustStayUnread(chat.id)) throw new Problem('would-mark');
    const row = rowOf(chat.id);
    if (!row) throw new Problem('gone');
    press(row);
    turn.visited = chat.id;
    await until('open the chat', () => openChatId() === chat.id);
  }
  await awaitTimeline(chat.id);
  assertOpen(chat.id);
}

/** Comes before every change inside the chat, and returns its timeline. @param {string} id */
export async function claimTimeline(id) {
  await claim();
  assertOpen(id);
  if (mustStayUnread(id)) throw new Problem('would-mark');
  if (inChat(profile.ChatCovered)) throw new Problem('covered');
  const timeline = inChat(profile.Timeline);
  if (!timeline) throw new Problem('markup', 'timeline');
  turn.visited = id;
  return timeline;
}

/**
 * Repeats a nudge until it works. The app ignores one while it is loading.
 * @param {string} id
 * @param {string} what
 * @param {(timeline: HTMLElement) => void} nudge
 * @param {() => unknown} done
 */
async function nudgeUntil(id, what, nudge, done) {
  for (let tries = 0; !done(); tries++) {
    if (tries * NUDGE_MS > STEP_MS) throw new Problem('stuck', what);
    nudge(await claimTimeline(id));
    await within(NUDGE_MS, done);
  }
  assertOpen(id);
}

/** @param {string} id */
export function loadNewest(id) {
  const nudge = (/** @type {HTMLElement} */ timeline) => {
    const button = inChat(profile.ScrollDown);
    if (button) press(button);
    else setScroll(timeline, timeline.scrollHeight);
  };
  return nudgeUntil(id, 'load the newest messages', nudge, () => inChat(profile.HaveNewest) && timelineItems().length > 0);
}

/** @param {string} id */
export function loadOlder(id) {
  const first = () => timelineItems()[0]?.dataset.messageId;
  const before = first();
  const loaded = () => first() !== before || inChat(profile.HaveOldest);
  return nudgeUntil(id, 'load older messages', (timeline) => setScroll(timeline, 0), loaded);
}

/** @param {string} id */
export async function scrollToEnd(id) {
  if (timelineItems().length === 0) return;
  await loadNewest(id);
  const timeline = await claimTimeline(id);
  setScroll(timeline, timeline.scrollHeight);
}

/**
 * Each click on "Read more" shows one more part.
 * @param {string} id
 * @param {HTMLElement} item
 */
export async function expand(id, item) {
  while (find(profile.ReadMore, item)) {
    await claimTimeline(id);
    const before = item.textContent;
    const button = find(profile.ReadMore, item);
    if (button) press(button);
    if (!(await within(EXPAND_MS, () => item.textContent !== before))) return;
  }
}

/** @param {{chat: ChatRef, keep?: boolean}} request */
export async function open({ chat, keep = false }) {
  await openChat(chat);
  turn.keep = keep;
  if (turn.mayMark.includes(chat.id) && hasFocus() && lastSeenRow(chat.id)?.unread) {
    await claim();
    await revealRow(chat);
    // The click makes the app count the owner as present, also if the chat was open already.
    rowOf(chat.id)?.click();
    await pause(DRAW_MS);
    await scrollToEnd(chat.id);
    await within(MARK_MS, () => lastSeenRow(chat.id)?.unread === 0);
  }
  return { unread: lastSeenRow(chat.id)?.unread ?? 0 };
}

/**
 * Collects from the newest item backwards, as the app drops newer ones while it loads older ones.
 * @param {{chat: ChatRef, limit: number, since?: number, mounted?: boolean, fields?: Fields, detach?: boolean}} query
 */
export async function readMessages({ chat, limit, since = 0, mounted, fields, detach }) {
  await showChatsTab();
  const id = chat.id || openChatId();
  if (!id) throw new Problem('no-chat');
  await openChat({ ...chat, id });
  if (!mounted && timelineItems().length > 0) await loadNewest(id);

  const read = fieldReader(fields, detach);
  const newest = Boolean(inChat(profile.HaveNewest));
  const loaded = new Set();
  /** @type {(ReturnType<typeof readItem> & {fields: object})[]} newest first */
  const items = [];
  let wanted = 0;
  let more = false;
  let enough = false;
  for (;;) {
    const batch = timelineItems();
    for (const item of batch) loaded.add(item.dataset.messageId);
    const last = items.at(-1);
    const joint = last ? batch.findIndex((item) => item.dataset.messageId === last.id) : batch.length;
    if (joint < 0) throw new Problem('stuck', 'keep its place in the chat');
    for (const item of batch.slice(0, joint).reverse()) {
      const { sentAt } = readItem(item);
      const tooOld = sentAt > 0 && sentAt < since;
      more ||= !enough && !tooOld && wanted === limit;
      enough ||= tooOld || wanted === limit;
      if (enough && !items.at(-1)?.continues) break;
      if (!enough) wanted++;
      if (!enough && !mounted) await expand(id, item);
      items.push({ ...readItem(item), fields: read(item) });
    }
    if (enough || inChat(profile.HaveOldest) || batch.length === 0) break;
    if (mounted || wanted === limit) {
      more = true;
      break;
    }
    await loadOlder(id);
  }
  assertOpen(id);
  const lead = items.length - wanted;
  return { chat: id, title: chatTitle(), items: items.reverse(), lead, loaded: loaded.size, more, newest };
}
