// Putting the view back as a turn found it.

import { claimTimeline, loadNewest, loadOlder, openChat, scrollToEnd } from './chat.js';
import { discardComposed } from './composer.js';
import { profile } from './dom.js';
import { DRAW_MS, scrollList, showList } from './list.js';
import { inChat, inLeftPane, leftPane, openChatId, readItem, searchBox, selectedTab, timelineItems } from './look.js';
import { mustStayUnread, ownerTookOver, pause, press, pressShortcut, setScroll, turn, until, within } from './turn.js';

/** @import {Anchor} from './look.js' */
/** @import {Found} from './turn.js' */

/** How long a chat may take to open after a click whose step was cut short. */
const LATE_OPEN_MS = 1000;

async function closeChat() {
  // With a key code, the app would look it up in the owner's layout and might find another shortcut.
  pressShortcut(document.body, { key: 'c', shiftKey: true });
  await until('close the chat', () => openChatId() === '');
}

/**
 * @param {string} id
 * @param {Anchor} anchor
 */
async function scrollToAnchor(id, anchor) {
  const item = () => timelineItems().find((each) => each.dataset.messageId === anchor.id);
  const olderLoaded = () => timelineItems().some((each) => (readItem(each).sentAt || Infinity) <= anchor.sentAt);
  if (!item() && olderLoaded()) await loadNewest(id);
  while (!item() && !olderLoaded() && !inChat(profile.HaveOldest)) await loadOlder(id);
  const timeline = await claimTimeline(id);
  const top = item()?.getBoundingClientRect().top;
  if (top !== undefined) setScroll(timeline, timeline.scrollTop + top - timeline.getBoundingClientRect().top - anchor.offset);
}

/** @param {Found} found */
async function restoreChat({ chat, anchor }) {
  const { visited } = turn;
  if (!chat || visited === '' || turn.keep) return;
  await within(LATE_OPEN_MS, () => openChatId() !== chat.id || visited === chat.id);
  // A chat that the owner chose meanwhile stays.
  if (openChatId() !== visited) return;
  if (visited !== chat.id && (chat.id === '' || mustStayUnread(visited) || mustStayUnread(chat.id))) await closeChat();
  if (chat.id === '' || mustStayUnread(chat.id)) return;
  await openChat(chat);
  await (anchor ? scrollToAnchor(chat.id, anchor) : scrollToEnd(chat.id));
}

/** @param {Found} found */
async function restoreList({ list, listScroll }) {
  const query = searchBox()?.value;
  const ownerIsSearching = ownerTookOver() && query && query !== turn.query;
  if (!leftPane() || ownerIsSearching || inLeftPane(profile.OtherTask)) return;
  await showList(list);
  await scrollList(listScroll ?? 0);
}

/** @param {Found} found */
async function restoreTab({ tab, focus }) {
  if (ownerTookOver()) return;
  if (tab?.isConnected && tab !== selectedTab() && !turn.keep) {
    press(tab);
    await until('switch tabs', () => tab === selectedTab());
  }
  if (focus instanceof HTMLElement && focus.isConnected) focus.focus({ preventScroll: true });
}

/** Runs every step even if one fails, and then throws the first failure. */
export async function restoreView() {
  const { found } = turn;
  if (!found) return;
  turn.yields = false;
  const failures = [];
  for (const step of [discardComposed, restoreChat, restoreList, restoreTab]) {
    try {
      await step(found);
    } catch (error) {
      failures.push(error);
    }
  }
  await pause(DRAW_MS);
  turn.found = undefined;
  if (failures.length > 0) throw failures[0];
}
