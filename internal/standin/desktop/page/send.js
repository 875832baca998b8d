// Staging files and sending what the composer holds.

import { setDraft } from './editor.js';
import { addMessage } from './history.js';
import { later, showToast, state } from './state.js';
import { authorOf } from './text.js';

/** @import {Chat, Message, OpenChat} from './state.js' */

const STATUSES = ['sending', 'sent', 'delivered', 'read'];

/**
 * @param {File} file
 * @returns {Promise<string>}
 */
function base64(file) {
  return new Promise((resolve, reject) => {
    const reader = new FileReader();
    reader.onload = () => resolve(String(reader.result).split(',')[1] ?? '');
    reader.onerror = () => reject(reader.error);
    reader.readAsDataURL(file);
  });
}

/**
 * Only photos and videos can share a message.
 * @param {Chat} chat
 * @param {File[]} files
 */
export async function stageFiles(chat, files) {
  for (const file of files) {
    const content = await base64(file);
    const staged = { name: file.name, size: file.size, image: /^(image|video)\//.test(file.type), content };
    later('load', () => {
      const all = [...chat.files, staged];
      if (all.length > 1 && !all.every(({ image }) => image)) showToast('A file must be the only attachment.');
      else chat.files = all;
    });
  }
}

/**
 * @param {Message} message
 * @param {string} final
 */
function advanceStatus(message, final) {
  if (message.status === final) return;
  later('deliver', () => {
    message.status = final === 'failed' ? final : STATUSES[STATUSES.indexOf(message.status ?? '') + 1];
    advanceStatus(message, final);
  });
}

/**
 * Sends whatever the composer holds. The editor clears when the message is queued, before it is delivered.
 * @param {OpenChat} open
 */
export function submit(open) {
  const { chat } = open;
  const { files, replyTo, editing } = chat;
  const text = chat.draft.trim();
  if (open.sending || open.jammed || (text === '' && files.length === 0)) return;
  if (chat.barrier === 'left') {
    showToast('You are no longer a member of the group.');
    return;
  }
  open.sending = true;
  if (chat.barrier === 'safety-number') {
    later('switch', () => {
      state.dialog = state.open === open;
    });
    return;
  }

  state.record.sends.push({
    chatId: chat.id,
    text,
    files: files.map(({ name, content }) => ({ name, content })),
    replyTo: replyTo?.id ?? '',
    edits: editing?.id ?? '',
  });
  later('deliver', () => {
    if (editing) Object.assign(editing, { text, edited: true });
    else advanceStatus(addMessage(chat, outgoing(chat, text), true), chat.sendStatus ?? 'delivered');
    Object.assign(chat, { files: [], replyTo: undefined, editing: undefined });
    open.sending = false;
    setDraft(open, '');
  });
}

/**
 * @param {Chat} chat
 * @param {string} text
 * @returns {Partial<Message>}
 */
function outgoing(chat, text) {
  const attachments = chat.files.map(({ name, size, image }) => ({ kind: image ? 'image' : 'file', name, size }));
  return {
    outgoing: true,
    status: 'sending',
    text: text || undefined,
    quote: stagedQuote(chat),
    attachments: attachments.length > 0 ? attachments : undefined,
  };
}

/** @param {Chat} chat */
export const stagedQuote = (chat) =>
  chat.replyTo && { author: authorOf(chat, chat.replyTo), text: chat.replyTo.text ?? '' };
