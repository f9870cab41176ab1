// Every change goes through one dialog, which says what it will do and then what came of it.
import { change } from './api.js';
import { find, h, show } from './dom.js';
import { note } from './parts.js';

const DONE_SHOWN_MS = 6000;

// Another site could put the page in a frame, and trick the operator into a click.
export const whyReadOnly =
  window.top !== window.self
    ? 'The console is in a frame, so it changes nothing.'
    : document.documentElement.dataset.access === 'unrestricted'
      ? ''
      : 'This console is read-only. To allow changes, set management.endpoint.weir.access=unrestricted.';

let hiding;

function announce(tone, ...text) {
  const hide = () => show(find('#outcome'));
  clearTimeout(hiding);
  hiding = tone === 'good' ? setTimeout(hide, DONE_SHOWN_MS) : undefined;
  show(find('#outcome'), h('div', { class: tone }, h('p', text), h('button', { onclick: hide }, 'Dismiss')));
}

// An action has a label and the functions heading, effect, request and perhaps fields. The heading and the request take
// what the fields hold, and the request gives a method, a path and parameters.
export const actionButton = (text, action) =>
  h(
    'button',
    {
      type: 'button',
      'data-id': text,
      class: action.isHarsh ? 'bad' : '',
      disabled: whyReadOnly !== '',
      title: whyReadOnly,
      onclick: () => confirm(action),
    },
    text,
  );

function confirm({ label, heading, effect, fields, request, isHarsh }) {
  const dialog = find('dialog');
  let sending = false;

  const draw = problem =>
    show(
      dialog,
      h(
        'form',
        { onsubmit: submit },
        h('h2', { id: 'dialog-title' }, heading({}), '?'),
        h('p', { id: 'dialog-effect' }, effect()),
        fields?.(),
        h('div', { role: 'alert' }, problem && note('bad', h('b', 'Nothing was changed. '), h('bdi', problem))),
        h(
          'div.buttons',
          h(
            'button',
            { type: 'button', autofocus: !fields, 'aria-disabled': sending, onclick: () => sending || dialog.close() },
            'Cancel',
          ),
          h('button.solid', { class: isHarsh ? 'bad' : '', 'aria-disabled': sending }, sending ? 'Sending…' : label),
        ),
      ),
    );

  async function submit(event) {
    event.preventDefault();
    if (sending) return;
    const given = Object.fromEntries(new FormData(event.target));
    sending = true;
    draw();
    const reply = await change(...request(given));
    sending = false;
    // The browser closes a dialog on a second Escape, and another may be open by now.
    const isOpen = dialog.open && dialog.contains(event.target);
    if (reply.outcome === 'failed' && isOpen) return draw(reply.problem);
    if (isOpen) dialog.close();
    report(heading(given), reply);
    document.dispatchEvent(new Event('changed'));
  }

  dialog.oncancel = event => {
    if (sending) event.preventDefault();
  };
  dialog.replaceChildren();
  draw();
  dialog.showModal();
}

function report(what, { outcome, problem, isWeirs }) {
  if (outcome === 'done') announce('good', h('b', 'Done: '), what, '.');
  else if (outcome === 'failed') announce('bad', h('b', 'Nothing was changed: '), what, `. ${problem}`);
  else if (outcome === 'pending')
    announce(
      'warn',
      h('b', 'Not on all nodes yet: '),
      what,
      '. It holds on one node, and reaches the others when Redis is back.',
    );
  else
    announce(
      'warn',
      h('b', 'Outcome unknown: '),
      what,
      `. ${isWeirs ? 'Redis did not answer.' : problem} It may have taken effect, so look before you repeat it.`,
    );
}
