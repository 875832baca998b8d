// What the app shows, by the profile. Nothing here changes the page.

import { find, findAll, Problem, profile, textOf } from './dom.js';

/**
 * Which list the left pane shows. A part is undefined while its control is out of sight.
 * @typedef {{archive?: boolean, query?: string, folder?: number, unreadOnly?: boolean}} ListView
 */
/** @typedef {{id: string, name: string}} ChatRef */
/** @typedef {{id: string, sentAt: number, offset: number}} Anchor a message, and how far below the top it is */
/** @typedef {ReturnType<typeof readRow>} Row */

const NEAR_BOTTOM_PX = 15;

export const leftPane = () => find(profile.LeftPane);
export const chatPane = () => find(profile.Chat);

/** @param {string} selector */
export const inLeftPane = (selector) => find(selector, leftPane());

/** @param {string} selector */
export const inChat = (selector) => find(selector, chatPane());

export const openChatId = () => chatPane()?.id.replace(/^conversation-/, '') ?? '';
export const chatTitle = () => textOf(inChat(profile.ChatTitle));
export const selectedTab = () => findAll(profile.Tab).find((tab) => tab.ariaSelected === 'true');

/** Returns "inbox", or the reason why there is none. */
export function screenName() {
  if (document.readyState === 'loading') return 'loading';
  // The app shows one screen at a time, and to find none of the others means searching the whole page.
  if (leftPane()) return 'inbox';
  if (find(profile.NotLinked)) return 'not-linked';
  if (find(profile.Loading)) return 'loading';
  return chatPane() || find(profile.ChatsTab) ? 'inbox' : 'markup';
}

export const folders = () => findAll(profile.Folder, leftPane());

export function allChatsFolder() {
  const button = inLeftPane(profile.AllChatsFolder);
  return button ? folders().indexOf(button) : 0;
}

export const searchBox = () => /** @type {HTMLInputElement | null} */ (inLeftPane(profile.SearchBox));

/** @returns {ListView} */
export function listView() {
  if (!leftPane()) return {};
  if (inLeftPane(profile.ArchiveBack)) return { archive: true };
  const folder = folders().findIndex((button) => button.ariaChecked === 'true');
  const filter = inLeftPane(profile.UnreadFilter);
  return {
    archive: false,
    query: searchBox()?.value,
    folder: folder < 0 ? undefined : folder,
    unreadOnly: filter ? filter.ariaPressed === 'true' : undefined,
  };
}

export function listName() {
  const { archive, query, folder, unreadOnly } = listView();
  if (archive) return 'archive';
  if (query?.trim()) return 'search';
  if (unreadOnly) return 'unread';
  return folder === undefined || folder === allChatsFolder() ? 'inbox' : 'folder';
}

/** Returns the mounted slots of the virtual list, each with a row, a heading or a button. */
export const slots = () => findAll('[aria-rowindex]', inLeftPane(profile.List));

/** @param {Element | undefined} slot */
export const indexOfSlot = (slot) => Number(slot?.ariaRowIndex ?? 0);

export const listStartMounted = () => indexOfSlot(slots()[0]) <= 1;

export function listEndMounted() {
  const last = slots().at(-1);
  return !last || last.offsetTop + last.offsetHeight >= (last.parentElement?.offsetHeight ?? 0) - 1;
}

export const rowElements = () => findAll(profile.Row, leftPane());

/** A hit in message text looks like a chat's row, but has no service id. @param {HTMLElement} row */
export const isChatRow = (row) => Boolean(row.dataset.testid);

/** @param {string} id */
export const rowOf = (id) => rowElements().find((row) => row.dataset.id === id && isChatRow(row));

/** @param {HTMLElement} row */
export function readRow(row) {
  const name = find(profile.RowName, row);
  if (!row.dataset.id || !name) throw new Problem('markup', 'row_name');
  const badge = find(profile.RowUnread, row);
  return {
    id: row.dataset.id,
    serviceId: row.dataset.testid ?? '',
    name: textOf(name).trim(),
    time: Date.parse(find('time', row)?.getAttribute('datetime') ?? '') || 0,
    unread: badge ? Number(textOf(badge).replace(/\D/g, '')) || 1 : 0,
    markedUnread: Boolean(find(profile.RowMarkedUnread, row)),
    outgoing: Boolean(find(profile.RowOutgoing, row)),
    draft: Boolean(find(profile.RowDraft, row)),
    typing: Boolean(find(profile.RowTyping, row)),
  };
}

export const timelineItems = () => findAll(profile.Item, chatPane());

/** @param {HTMLElement} item */
function statusOf(item) {
  const icon = find(profile.MessageStatus, item);
  if (icon) return /--([a-z-]+)/.exec(icon.className)?.[1];
  return find(profile.MessageFailed, item) ? 'failed' : undefined;
}

/** @param {HTMLElement} item */
export function readItem(item) {
  const outgoing = Boolean(find(profile.MessageOutgoing, item));
  return {
    id: item.dataset.messageId ?? '',
    sentAt: Number(find(profile.Message, item)?.dataset.testid) || 0,
    outgoing,
    continues: Boolean(find(profile.MessageContinues, item)),
    status: outgoing ? statusOf(item) : undefined,
    truncated: Boolean(find(profile.ReadMore, item)),
  };
}

/**
 * Returns the message at the top of the timeline, or nothing if the timeline is at its end.
 * @returns {Anchor | undefined}
 */
export function timelineAnchor() {
  const timeline = inChat(profile.Timeline);
  if (!timeline) return undefined;
  const below = timeline.scrollHeight - timeline.scrollTop - timeline.clientHeight;
  if (below < NEAR_BOTTOM_PX && inChat(profile.HaveNewest)) return undefined;
  const { top } = timeline.getBoundingClientRect();
  const item = timelineItems().find((each) => each.getBoundingClientRect().bottom > top && readItem(each).sentAt);
  return item && { ...readItem(item), offset: item.getBoundingClientRect().top - top };
}
