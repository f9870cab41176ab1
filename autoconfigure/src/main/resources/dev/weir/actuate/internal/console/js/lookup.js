import { read } from './api.js';
import { find, h, redraw } from './dom.js';
import { time } from './format.js';
import { card, note } from './parts.js';

// The form that looks up one key, and its latest answer. A key may be a secret, so it never goes into the page's address.
export class Lookup {
  #path;
  #asked;
  #reply;
  #answeredAt;

  constructor(path) {
    this.#path = path;
  }

  // Returns what a field holds now.
  value(name) {
    return find('#lookup form')?.elements[name]?.value;
  }

  // Fills in the form, and sends it.
  ask(fields) {
    const form = find('#lookup form');
    for (const [name, value] of Object.entries(fields)) {
      if (form.elements[name]) form.elements[name].value = value ?? '';
    }
    form.querySelector('button').focus({ preventScroll: true });
    find('#lookup').scrollIntoView({ block: 'nearest' });
    form.requestSubmit();
  }

  async again(fields = this.#asked) {
    if (!fields) return;
    const asked = { ...fields };
    this.#asked = asked;
    this.#reply = undefined;
    redraw();
    const reply = await read(this.#path, asked);
    if (asked !== this.#asked) return;
    this.#reply = reply;
    this.#answeredAt = new Date().toISOString();
    redraw();
  }

  // describe takes the reply's peek, and the fields that were sent.
  view(heading, fields, hint, describe) {
    const submit = event => {
      event.preventDefault();
      this.again(Object.fromEntries(new FormData(event.target)));
    };
    // The buttons under an answer are for its key, so the answer goes once another key is typed.
    const forget = () => {
      this.#asked = this.#reply = undefined;
      redraw();
    };
    const reply = this.#reply;
    return card(
      { id: 'lookup', heading, half: true, aside: reply?.ok ? `As of ${time(this.#answeredAt)}` : '' },
      h('form.fields', { onsubmit: submit, oninput: forget }, fields, h('button.solid', 'Look up')),
      h(
        'div.result',
        { 'aria-live': 'polite' },
        !this.#asked
          ? h('small', hint)
          : !reply
            ? h('p.muted', 'Looking…')
            : reply.ok
              ? describe(reply.body.peek, this.#asked)
              : note('bad', h('bdi', reply.problem)),
      ),
    );
  }
}
