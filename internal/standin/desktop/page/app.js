// The whole window: the screens, the tabs and the overlays.

import { safetyNumberDialog, suggestionsPopup } from './composer.js';
import { conversation } from './conversation.js';
import { button, div, h } from './dom.js';
import { leftPane } from './leftpane.js';
import { switchTab } from './navigate.js';
import { hazard, state } from './state.js';

/** @import {VNode} from './dom.js' */

/** @param {string} tab */
function tabButton(tab) {
  const onclick = () => {
    if (tab === 'Settings') hazard('settings')();
    switchTab(tab);
  };
  const selected = String(state.tab === tab);
  return div(
    { class: 'NavTabs__Item', role: 'tab', 'data-testid': `NavTabsItem--${tab}`, 'aria-selected': selected, onclick },
    tab,
  );
}

function tabPanel() {
  const content =
    state.tab === 'Chats'
      ? [leftPane(), div('Inbox__conversation-stack', conversation(state.open))]
      : [
          h('h1', {}, state.tab),
          state.tab === 'Settings' && button('module-Button', { onclick: hazard('delete-data') }, 'Delete data'),
        ];
  return div({ key: state.tab, class: 'NavTabs__TabPanel', role: 'tabpanel' }, content);
}

function inbox() {
  const tabs = ['Chats', 'Calls', 'Stories', 'Settings'].map(tabButton);
  return div('Inbox', div('NavTabs__Container', h('nav', { class: 'NavTabs', role: 'tablist' }, tabs), tabPanel()));
}

/**
 * Renames everything that a selector could rely on, as a redesign of Signal would.
 * @param {VNode} node
 * @returns {VNode}
 */
function redesigned({ tag, props, children }) {
  const renamed = Object.entries(props).map(([name, value]) => {
    if (name === 'class' || name === 'id') return [name, value && [...String(value)].reverse().join('')];
    return [name.replace(/^data-/, 'data-next-'), value];
  });
  return {
    tag,
    props: Object.fromEntries(renamed),
    children: children.map((child) => (typeof child === 'string' ? child : redesigned(child))),
  };
}

function screen() {
  switch (state.screen) {
    case 'loading':
      return div('app-loading-screen', 'Loading...');
    case 'not-linked':
      return div(
        'module-InstallScreenQrCodeNotScannedStep',
        div('module-InstallScreenQrCodeNotScannedStep__contents', h('h1', {}, 'Link this device from your phone')),
      );
    case 'unknown-markup':
      return redesigned(inbox());
    default:
      return inbox();
  }
}

/** Returns the children of the body. */
export function app() {
  const { open } = state;
  return div(
    {},
    div({ id: 'app-container' }, screen()),
    open?.suggestions && suggestionsPopup(open.suggestions),
    open && state.dialog && safetyNumberDialog(open),
  ).children;
}
