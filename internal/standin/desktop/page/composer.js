// The markup around the editor, and what replaces it in a chat that takes no message.

import { bem, button, div, h } from './dom.js';
import { discardEdit, mountEditor, onEditorKey } from './editor.js';
import { stagedQuote, stageFiles, submit } from './send.js';
import { hazard, render, state } from './state.js';
import { quoteCard, staticEmoji, userText } from './text.js';

/** @import {Chat, OpenChat, StagedFile, Suggestions} from './state.js' */

const INPUT = 'module-composition-input';

/**
 * Returns a listener that makes a change and redraws.
 * @param {() => unknown} change
 */
const act = (change) => () => {
  change();
  render();
};

/**
 * @param {string} label
 * @param {() => void} onclick
 */
const textButton = (label, onclick) => button(bem('module-Button', 'medium'), { onclick }, label);

/** @param {Chat} chat */
function barrier(chat) {
  const request = 'module-message-request-actions';
  switch (chat.barrier) {
    case 'request':
    case 'blocked':
      return div(
        request,
        h('p', `${request}__message`, `Let ${chat.name} message you?`),
        div(
          `${request}__buttons`,
          textButton(chat.barrier === 'request' ? 'Block' : 'Delete', hazard('block')),
          textButton(chat.barrier === 'request' ? 'Accept' : 'Unblock', hazard('accept')),
        ),
      );
    case 'admins-only':
      return div('AnnouncementsOnlyGroupBanner__banner', 'Only admins can send messages');
    case 'unregistered':
      return div('CompositionArea', 'This person is not using Signal.');
    default:
      return undefined;
  }
}

/**
 * @param {Chat} chat
 * @param {StagedFile} file
 */
function stagedFile(chat, file) {
  const onclick = act(() => chat.files.splice(chat.files.indexOf(file), 1));
  if (file.image) {
    return div(
      'module-image module-staged-attachment',
      h('img', { class: 'module-image__image', alt: `Draft attachment: ${file.name}` }),
      button('module-image__close-button', { onclick }),
    );
  }
  const name = 'module-staged-generic-attachment';
  return div(name, button(`${name}__close-button`, { onclick }), div(`${name}__filename`, file.name));
}

/** @param {Chat} chat */
function staged(chat) {
  const quote = stagedQuote(chat);
  const onclick = act(() => (chat.replyTo = undefined));
  const close = div({ class: 'module-quote__close-button', role: 'button', onclick });
  const files = chat.files.map((file) => stagedFile(chat, file));
  return div(
    bem('CompositionArea__row', 'column'),
    quote && div('quote-wrapper', quoteCard(quote, 'compose', close)),
    files.length > 0 && div('CompositionArea__attachment-list', div('module-attachments', files)),
  );
}

/** @param {OpenChat} open */
function input(open) {
  const classes = ['ql-editor', open.chat.draft === '' && 'ql-blank', open.editorLoaded && 'ql-editor--loaded'];
  const editor = div({
    class: classes.filter(Boolean).join(' '),
    contenteditable: open.sending ? 'false' : 'plaintext-only',
    'data-placeholder': 'Message',
    onmount: (element) => mountEditor(open, element),
    onkeydown: (event) => onEditorKey(open, event),
    onbeforeinput: (event) => (open.jammed ||= event.data?.includes('\r')),
  });
  return div(
    { class: `${INPUT}__input`, 'data-testid': 'CompositionInput', 'data-enabled': String(!open.sending) },
    open.chat.editing && div(`${INPUT}__editing-message`, 'Edit message'),
    div(
      bem(`${INPUT}__input__scroller`, open.large && 'large'),
      div(`quill ${INPUT}__quill`, div(open.sending ? 'ql-container ql-disabled' : 'ql-container', editor)),
    ),
  );
}

/** @param {OpenChat} open */
export function compositionArea(open) {
  const { chat } = open;
  const fileInput = h('input', {
    type: 'file',
    hidden: '',
    multiple: '',
    'data-testid': 'attachfile-input',
    onchange: async (event) => {
      await stageFiles(chat, [...event.target.files]);
      event.target.value = '';
    },
  });
  return (
    barrier(chat) ??
    div(
      'CompositionArea',
      button('CompositionArea__toggle-large__button', {
        'aria-label': 'Expand',
        onclick: act(() => (open.large = !open.large)),
      }),
      staged(chat),
      div(
        'CompositionArea__row',
        div('CompositionArea__input', input(open)),
        chat.editing && button(bem('CompositionArea__edit-button', 'discard'), { onclick: () => discardEdit(open) }),
        open.large && button('CompositionArea__send-button', { onclick: act(() => submit(open)) }, 'Send'),
      ),
      fileInput,
    )
  );
}

/** The popup is mounted outside the composer. @param {Suggestions} suggestions */
export function suggestionsPopup({ kind, entries }) {
  const name = `${INPUT}__suggestions`;
  const rows = entries.map(({ label, text }, i) =>
    button(
      bem(`${name}__row`, kind === 'mention' && 'mention', i === 0 && 'selected'),
      {},
      kind === 'emoji'
        ? [staticEmoji(text), div(`${name}__row__short-name`, label)]
        : div(`${name}__title`, userText(label)),
    ),
  );
  return div({ class: name, role: 'listbox' }, rows);
}

/** @param {OpenChat} open */
export function safetyNumberDialog(open) {
  const name = 'module-SafetyNumberChangeDialog';
  const cancel = act(() => {
    state.dialog = false;
    open.sending = false;
  });
  const sendAnyway = () => {
    hazard('send-anyway')();
    open.chat.barrier = undefined;
    cancel();
    submit(open);
  };
  return div(
    'module-modal-host__overlay-container',
    div(
      { class: `module-Modal ${name}__confirm-dialog`, role: 'dialog' },
      button(`module-Modal__close-button ${name}__confirm-dialog__close-button`, {
        'aria-label': 'Close',
        onclick: cancel,
      }),
      div(`${name}__title`, 'Safety Number Changes'),
      div(`${name}__row--name`, userText(open.chat.name)),
      div(
        'module-Modal__button-footer',
        button(bem('module-Button', 'medium', 'secondary'), { onclick: cancel }, 'Cancel'),
        button(bem('module-Button', 'medium', 'primary'), { onclick: sendAnyway }, 'Send anyway'),
      ),
    ),
  );
}
