// The requests in which a skill points at an element. The selector only says
// which listed control is meant; the host's own moves then work it.

import { claimTimeline, expand } from './chat.js';
import { find, findAll, matches, profile } from './dom.js';
import { fieldReader } from './extract.js';
import { leaveArchive, scrollList, setQuery, showArchive, showChatsTab } from './list.js';
import { chatPane, isChatRow, leftPane, openChatId, timelineItems } from './look.js';
import { setScroll, until } from './turn.js';

/** @import {Fields} from './extract.js' */

/** @param {string} selector */
const inPanes = (selector) => [leftPane(), chatPane()].flatMap((pane) => findAll(selector, pane));

/** @param {{select: string, fields: Fields}} request */
export async function extract({ select, fields }) {
  await showChatsTab();
  return inPanes(select).map(fieldReader(fields));
}

/** @param {string} selector */
export async function waitFor(selector) {
  await until('show what the skill waits for', () => inPanes(selector)[0]);
}

/** @type {Record<string, (request: {select: string, text: string, top: number}) => Promise<unknown>>} */
const controls = {
  ChatsTab: showChatsTab,
  ArchiveButton: showArchive,
  ArchiveBack: leaveArchive,
  async ReadMore({ select }) {
    const item = timelineItems().find((each) => each.contains(find(select)));
    if (item) await expand(openChatId(), item);
  },
  SearchBox: ({ text }) => setQuery(text),
  List: ({ top }) => scrollList(top),
  Timeline: async ({ top }) => setScroll(await claimTimeline(openChatId()), top),
};

/** Returns the profile's name for an element, if it has one, and the chat that it concerns. @param {string} selector */
export function identify(selector) {
  const element = find(selector);
  if (!element) return {};
  if (matches(element, profile.Row) && isChatRow(element)) return { control: 'Row', chat: element.dataset.id };
  return { control: ['Editor', ...Object.keys(controls)].find((name) => matches(element, profile[name])), chat: openChatId() };
}

/** @param {{control: string, select: string, text: string, top: number}} request */
export async function work(request) {
  await controls[request.control](request);
}
