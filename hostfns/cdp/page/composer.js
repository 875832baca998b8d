// Filling the composer, and sending what it holds.

import { assertOpen, claimTimeline, openChat } from './chat.js';
import { find, findAll, Problem, profile, rawText, textOf } from './dom.js';
import { inChat, openChatId, readItem, timelineItems } from './look.js';
import { ownerTookOver, pause, pressShortcut, replaceText, STEP_MS, turn, within } from './turn.js';

/** @import {ChatRef} from './look.js' */
/** @typedef {{chat: ChatRef, text: string, files: {name: string, type: string}[]}} Outgoing */

const EDITOR_MS = 2000;
/** The editor applies its own rules a moment after text goes in. */
const SETTLE_MS = 50;
/** The app stores a draft a moment after the last change. */
export const SAVE_DRAFT_MS = 250;
const STAGE_MS = 30_000;
const REFUSAL_MS = 1000;
const STATUS_MS = 5000;
/** A long message is shown cut short. */
const COMPARED_CHARACTERS = 200;

/** The editor has one element for each line. */
function editorText() {
  const lines = [...(inChat(profile.Editor)?.childNodes ?? [])].map((line) => rawText(line).replace(/\n$/, ''));
  return lines.join('\n');
}

/** The app may redraw an emoji with or without its variation selector. @param {string} text */
const comparable = (text) => text.replace(/\ufe0f|\ufeff/g, '').trim();

/** @param {string} text */
const editorHolds = (text) => comparable(editorText()) === comparable(text);

const stagedFiles = () => findAll(profile.StagedFile, inChat(profile.StagedFiles));

/** Images show no name. @param {Outgoing['files']} files */
function stagedAre(files) {
  const list = inChat(profile.StagedFiles);
  if (files.length === 0) return !list;
  const names = findAll(profile.StagedFileName, list).map((name) => textOf(name));
  const known = names.every((name) => files.some((file) => file.name === name));
  return known && stagedFiles().length === files.length && !find(profile.StagedFileBusy, list);
}

/** Returns the editor, unless something would make a message go wrong. */
function usableEditor() {
  if (inChat(profile.MessageRequest)) throw new Problem('request');
  if (inChat(profile.AdminsOnly)) throw new Problem('admins-only');
  const editor = inChat(profile.Editor);
  if (!editor) throw new Problem('no-editor');
  if (inChat(profile.Editing)) throw new Problem('editing');
  if (inChat(profile.StagedReply)) throw new Problem('staged-reply');
  if (!inChat(profile.EditorReady)) throw new Problem('disabled');
  return editor;
}

/** @param {{index: number, first: boolean, data: string}} part of a file, in base64 */
export function receiveFile({ index, first, data }) {
  const text = atob(data);
  const bytes = new Uint8Array(text.length);
  for (let i = 0; i < text.length; i++) bytes[i] = text.charCodeAt(i);
  if (first) turn.files[index] = [];
  turn.files[index].push(new Blob([bytes]));
}

/** The files go in as content, since a sandboxed app cannot open the host's folders. @param {Outgoing} message */
async function stageFiles({ chat, files }) {
  const input = inChat(profile.FileInput);
  if (!(input instanceof HTMLInputElement)) throw new Problem('markup', 'file_input');
  const transfer = new DataTransfer();
  files.forEach(({ name, type }, i) => transfer.items.add(new File(turn.files[i] ?? [], name, { type })));
  turn.files = [];
  input.files = transfer.files;
  input.dispatchEvent(new Event('change', { bubbles: true }));
  const staged = () => openChatId() !== chat.id || stagedAre(files);
  await within(STAGE_MS, () => staged() || find(profile.Toast));
  if (!(await within(REFUSAL_MS, staged))) throw new Problem('files');
  assertOpen(chat.id);
}

/**
 * At the very end of the text the editor turns ":-)" into an emoji, and opens a
 * popup for ":smi" or "@al". A space, which the app trims on sending, prevents that.
 * @param {string} text
 */
const shielded = (text) => (/(^|\s)[\p{L}\p{N}.,!?'"]+$/u.test(text.slice(-100)) ? text : `${text} `);

/** @param {Outgoing & {keep: boolean}} message keep leaves it as a draft */
export async function compose(message) {
  const { chat, text, files } = message;
  await openChat(chat);
  await claimTimeline(chat.id);
  await within(EDITOR_MS, () => inChat(profile.EditorReady) ?? inChat(profile.MessageRequest) ?? inChat(profile.AdminsOnly));
  assertOpen(chat.id);
  usableEditor();
  if (inChat(profile.StagedFiles)) throw new Problem('staged-files');
  if (editorText() !== '') {
    // A draft of this very text, such as an earlier dry run left, has nothing to lose.
    if (files.length > 0 || !editorHolds(text)) throw new Problem('draft');
    return;
  }

  turn.composing = chat.id;
  if (files.length > 0) await stageFiles(message);
  if (text !== '') replaceText(usableEditor(), shielded(text));
  await pause(message.keep ? SAVE_DRAFT_MS : SETTLE_MS);
  if (openChatId() !== chat.id) throw new Problem('switched-typing');
  if (!editorHolds(text)) throw new Problem('altered');
  if (message.keep) turn.composing = '';
}

/** Takes out what the turn put in, unless the owner may have added to it. */
export async function discardComposed() {
  const id = turn.composing;
  turn.composing = '';
  if (id === '' || id !== openChatId() || ownerTookOver()) return;
  for (let left = stagedFiles().length; left > 0 && id === openChatId(); left--) {
    find(profile.StagedFileRemove, stagedFiles()[0] ?? null)?.click();
    await within(REFUSAL_MS, () => stagedFiles().length < left);
  }
  const editor = await within(EDITOR_MS, () => inChat(profile.EditorReady));
  if (editor && id === openChatId() && editorText() !== '') replaceText(editor, '');
  await pause(SAVE_DRAFT_MS);
}

/**
 * Checks the composer against the message and presses the key, with no pause in which anything could change.
 * The shortcut sends even with a popup open or in the large composer, where Enter alone does not.
 * @param {Outgoing} message
 */
function checkAndPress({ chat, text, files }) {
  if (openChatId() !== chat.id) throw new Problem('switched-typing');
  if (ownerTookOver()) throw new Problem('busy');
  const editor = usableEditor();
  editor.focus({ preventScroll: true });
  if (document.activeElement !== editor || !editorHolds(text) || !stagedAre(files)) throw new Problem('altered');
  pressShortcut(editor, { key: 'Enter', code: 'Enter', keyCode: 13, which: 13 });
}

/** @param {string} text */
const opening = (text) => comparable(text).replace(/[\s\u2066-\u2069]/g, '').slice(0, COMPARED_CHARACTERS);

/**
 * Returns the new message, or why there is none.
 * @param {Outgoing} message
 * @param {number} pressedAt
 * @param {Set<string | undefined>} before the ids of the items that were there already
 */
async function outcomeOf(message, pressedAt, before) {
  const isOurs = (/** @type {HTMLElement} */ item) => {
    const { id, outgoing, sentAt } = readItem(item);
    const text = textOf(find(profile.MessageText, item), profile.ReadMore);
    return outgoing && sentAt >= pressedAt && !before.has(id) && opening(text) === opening(message.text);
  };
  const here = () => openChatId() === message.chat.id;
  const sent = () => (here() ? timelineItems().findLast(isOurs) : undefined);
  const stillComposed = () => here() && inChat(profile.EditorReady) && editorHolds(message.text) && stagedAre(message.files);
  const refused = () => Date.now() - pressedAt > REFUSAL_MS && find(profile.Toast) && stillComposed();

  await within(2 * STEP_MS, () => sent() ?? find(profile.SafetyNumber) ?? refused());
  const item = sent();
  if (item) {
    await within(STATUS_MS, () => (readItem(item).status ?? 'sending') !== 'sending');
    const { id, sentAt, status = 'sending' } = readItem(item);
    return status === 'failed' ? 'send-failed' : { text: message.text, messageId: id, sentAt, status };
  }
  const cancel = find(profile.SafetyNumberCancel);
  cancel?.click();
  if (cancel) return 'safety-number';
  return refused() ? 'declined' : 'unconfirmed';
}

/** @param {Outgoing} message */
export async function submit(message) {
  const before = new Set(timelineItems().map((item) => item.dataset.messageId));
  const pressedAt = Date.now();
  checkAndPress(message);
  turn.yields = false;
  // Once the key is pressed, no failure may pass for one that sent nothing.
  const outcome = await outcomeOf(message, pressedAt, before).catch(() => 'unconfirmed');
  if (outcome !== 'safety-number' && outcome !== 'declined') turn.composing = '';
  if (typeof outcome === 'string') throw new Problem(outcome);
  return outcome;
}
