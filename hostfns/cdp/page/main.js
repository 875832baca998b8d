// The host's entry to its script. The host joins these modules into one and
// runs it in an isolated world, which the app's own scripts cannot see.

import { open, readMessages } from './chat.js';
import { compose, receiveFile, submit } from './composer.js';
import { extract, identify, waitFor, work } from './controls.js';
import { find, matches, Problem, profile, settings } from './dom.js';
import { listChats, revealRow, showChatsTab } from './list.js';
import { openChatId, screenName, selectedTab } from './look.js';
import { restoreView } from './restore.js';
import { beginTurn, lastSeenRow, turn, watchOwner, within, wouldMark } from './turn.js';
import { nextRows } from './watch.js';

/** @import {Settings} from './dom.js' */
/** @import {ChatRef} from './look.js' */
/** @typedef {{turn: string, step: string, args: never, emulated: boolean, mayMark: string[] | null}} Request */

const LOADING_MS = 3000;

/** @type {Record<string, (args: never) => unknown>} */
const steps = {
  title: () => document.title,
  async openChatId() {
    await showChatsTab();
    return openChatId();
  },
  /** @param {ChatRef} chat */
  async wouldMark(chat) {
    await showChatsTab();
    if (!lastSeenRow(chat.id)) await revealRow(chat);
    return wouldMark(chat.id);
  },
  chats: listChats,
  messages: readMessages,
  open,
  receiveFile,
  compose,
  submit,
  extract,
  waitFor,
  identify,
  work,
};

/** Reports whether the page may show a key or the code that links a device. */
function showsSecrets() {
  const tab = selectedTab();
  return Boolean(find(profile.NotLinked) || (tab && matches(tab, profile.SettingsTab)));
}

/** @param {Request} request */
async function perform({ turn: id, step, args, emulated, mayMark }) {
  if (id !== turn.id) beginTurn(id);
  Object.assign(turn, { cancelled: false, yields: true, emulated, mayMark: mayMark ?? [] });
  if (step === 'restore') return restoreView();
  if (step === 'showsSecrets') return showsSecrets();
  const screen = await within(LOADING_MS, () => {
    const name = screenName();
    return name === 'loading' ? undefined : name;
  });
  if (screen !== 'inbox') throw new Problem(screen ?? 'loading');
  return steps[step](args);
}

/** @param {() => Promise<unknown>} run */
async function answer(run) {
  try {
    return JSON.stringify({ value: await run(), moved: Boolean(turn.found) });
  } catch (error) {
    const badSelector = error instanceof DOMException && error.name === 'SyntaxError';
    const reason = error instanceof Problem ? error.reason : badSelector ? 'selector' : 'script';
    return JSON.stringify({ reason, detail: error instanceof Error ? error.message : '', moved: Boolean(turn.found) });
  }
}

/** @param {Settings} given */
export function start(given) {
  Object.assign(profile, given.profile);
  Object.assign(settings, given, { profile });
  watchOwner();
  let running = Promise.resolve('');

  /** The host asks one thing at a time, so a step that still runs has lost its caller. @param {Request} request */
  return (request) => {
    if (request.step === 'nextRows') return answer(() => nextRows(request.args));
    turn.cancelled = true;
    running = running.then(() => answer(() => perform(request)));
    return running;
  };
}
