// A Quill-like editor: the browser edits the DOM, and a moment later the editor
// reads it back, applies its own rules and redraws it as one div per line.

import { div, find, h, hasShortcutKey, patch } from './dom.js';
import { showChat } from './navigate.js';
import { submit } from './send.js';
import { chatById, render, showToast, state } from './state.js';
import { withEmoji } from './text.js';

/** @import {OpenChat, Suggestions} from './state.js' */

const MAX_BYTES = 64 * 1024;
const SHORT_NAMES = { smile: '😄', smirk: '😏', smiley: '😃', heart: '❤️', tada: '🎉', thumbsup: '👍' };
const REWRITES = [
  [':-)', '🙂'],
  [':-(', '🙁'],
  [';-)', '😉'],
  [':-D', '😃'],
  ...Object.entries(SHORT_NAMES).map(([name, emoji]) => [`:${name}:`, emoji]),
];

/**
 * @param {Node} node
 * @returns {string}
 */
function textOf(node) {
  if (node instanceof Text) return node.data;
  if (node instanceof HTMLImageElement) return node.dataset.emoji ?? '';
  // A line's last br only keeps the line from collapsing.
  if (node instanceof HTMLBRElement) return node.nextSibling ? '\n' : '';
  const text = [...node.childNodes].map(textOf).join('');
  return node instanceof HTMLDivElement && node.previousSibling ? `\n${text}` : text;
}

/** @param {Element} editor */
const contentOf = (editor) => [...editor.childNodes].map(textOf).join('');

/** @param {string} emoji */
const blot = (emoji) => h('img', { class: 'FunStaticEmoji FunStaticEmoji--Blot', alt: emoji, 'data-emoji': emoji });

/**
 * Redraws the editor unless it is already in shape, leaving the caret at the end.
 * @param {Element} editor
 * @param {string} text
 */
function draw(editor, text) {
  const shaped = document.createElement('div');
  patch(
    shaped,
    text.split('\n').map((line) => div({ dir: 'auto' }, line ? withEmoji(line, blot) : h('br', {}))),
  );
  if (shaped.innerHTML === editor.innerHTML) return;
  editor.replaceChildren(...shaped.childNodes);
  const line = editor.lastChild;
  if (line && document.activeElement === editor) {
    getSelection()?.collapse(line, line.lastChild instanceof HTMLBRElement ? 0 : line.childNodes.length);
  }
}

/**
 * @param {OpenChat} open
 * @param {string} text
 * @returns {Suggestions | undefined}
 */
function suggest(open, text) {
  const [, typed, sigil, start] = /(?:^|\s)(([:@])(\w*))$/.exec(text.slice(-100)) ?? [];
  /** @type {Suggestions['entries']} */
  let entries = [];
  if (sigil === ':' && start.length >= 2) {
    entries = Object.entries(SHORT_NAMES)
      .filter(([name]) => name.startsWith(start))
      .map(([name, emoji]) => ({ label: `:${name}:`, text: emoji }));
  } else if (sigil === '@') {
    entries = (open.chat.members ?? [])
      .filter((name) => name.toLowerCase().startsWith(start.toLowerCase()))
      .sort()
      .map((name) => ({ label: name, text: `@${name}` }));
  }
  return entries.length > 0 ? { kind: sigil === ':' ? 'emoji' : 'mention', typed, entries } : undefined;
}

/**
 * Replaces the open chat's draft without any of the effects of typing.
 * @param {OpenChat} open
 * @param {string} text
 */
export function setDraft(open, text) {
  open.chat.draft = text;
  open.draftChanged = true;
  open.suggestions = undefined;
  if (text === '') Object.assign(open, { typingSent: false, jammed: false });
  const editor = state.open === open && find('.ql-editor');
  if (editor) draw(editor, text);
}

/**
 * Takes in what was typed since the last call.
 * @param {OpenChat} open
 * @param {Element} editor
 */
function absorb(open, editor) {
  const { chat } = open;
  let text = contentOf(editor);
  if (state.open !== open) return;
  if (text === chat.draft || !open.editorLoaded) {
    draw(editor, chat.draft);
    return;
  }
  if (new Blob([text]).size > MAX_BYTES) {
    draw(editor, chat.draft);
    showToast('Message body is too long.');
    return;
  }
  const rewrite = REWRITES.find(([typed]) => text.endsWith(typed));
  if (rewrite) text = text.slice(0, -rewrite[0].length) + rewrite[1];
  setDraft(open, text);
  open.suggestions = suggest(open, text);
  if (text !== '' && !open.typingSent && !chat.noteToSelf) {
    open.typingSent = true;
    state.record.typing.push(chat.id);
  }
  render();
  if (text !== '' && state.switchOnInput) {
    showChat(chatById(state.switchOnInput));
    state.switchOnInput = '';
    render();
  }
}

/** @param {OpenChat} open */
export function editLast(open) {
  const { chat } = open;
  chat.editing = chat.messages.findLast((message) => message.outgoing && message.text && !message.deleted);
  if (chat.editing) setDraft(open, chat.editing.text ?? '');
}

/** @param {OpenChat} open */
export function discardEdit(open) {
  open.chat.editing = undefined;
  setDraft(open, '');
  render();
}

/**
 * @param {OpenChat} open
 * @param {KeyboardEvent} event
 */
function pressEnter(open, event) {
  const { chat, suggestions } = open;
  if (hasShortcutKey(event)) submit(open);
  else if (event.ctrlKey || event.metaKey) return;
  else if (suggestions)
    setDraft(open, `${chat.draft.slice(0, -suggestions.typed.length)}${suggestions.entries[0].text} `);
  else if (event.shiftKey || open.large) setDraft(open, `${chat.draft}\n`);
  else submit(open);
}

/**
 * Like Quill, it acts on a script's key events too, but only while the editor is the active element.
 * @param {OpenChat} open
 * @param {KeyboardEvent} event
 */
export function onEditorKey(open, event) {
  const editor = /** @type {HTMLElement} */ (event.currentTarget);
  if (document.activeElement !== editor || !open.editorLoaded || !editor.isContentEditable) return;
  absorb(open, editor);
  if (state.open !== open) return;
  if (event.key === 'Enter') pressEnter(open, event);
  else if (event.key === 'ArrowUp' && open.chat.draft === '') editLast(open);
  else if (event.key === 'Escape' && open.suggestions) open.suggestions = undefined;
  else if (event.key === 'Escape' && open.chat.editing) discardEdit(open);
  else if (event.key === 'Backspace' && !getSelection()?.isCollapsed) document.execCommand('delete');
  else return;
  event.preventDefault();
  render();
}

/**
 * @param {OpenChat} open
 * @param {Element} editor
 */
export function mountEditor(open, editor) {
  draw(editor, open.chat.draft);
  const observer = new MutationObserver(() => absorb(open, editor));
  observer.observe(editor, { childList: true, characterData: true, subtree: true });
}
