// The page that corrects a message: a diff while typing, then save, and queue.
import { diff } from './diff.js';
import { $, $$, ask, busy, call, goTo, root, sentence, textOf, withReason } from './page.js';
import { requeueQuestion } from './requeue.js';
import { results } from './results.js';
import { settle } from './unsaved.js';

const context = 3;

function showDiff(form) {
  const { value, defaultValue } = form.elements.content;
  const lines = diff(defaultValue.split(/\r\n?|\n/), value.split('\n'));
  const changed = line => line.tag !== 'div';
  const shown = document.createDocumentFragment();
  const add = (tag, text) => shown.append(Object.assign(document.createElement(tag), { textContent: text }));
  let inGap = false;
  lines.forEach((line, i) => {
    const near = lines.slice(Math.max(0, i - context), i + context + 1).some(changed);
    if (near) add(line.tag, line.text);
    else if (!inGap) add('span', '⋯');
    inGap = !near;
  });
  const total = tag => lines.filter(line => line.tag === tag).length;
  const any = lines.some(changed);
  $('#diff').replaceChildren(any ? shown : Object.assign(document.createElement('span'), { textContent: 'Nothing is changed yet.' }));
  $('#diff-count').textContent = any ? `${total('ins')} added, ${total('del')} removed` : '';
  for (const button of $$('button', form)) button.disabled = !any;
}

// put resolves to the message that has the new content, or to null if the user backs out.
async function put(form, reason) {
  const { message, type, etag } = form.dataset;
  const text = textOf(form.elements.content);
  const send = resend => call('PUT', `${message}/content?${new URLSearchParams({ reason, resend })}`, text, { type, etag });
  try {
    return await send(false);
  } catch (error) {
    if (error.code !== 'key_changed') throw error;
    const effect = 'This message can be canceled, and your content sent as a new one that is linked to it. The new one is Queued, and can run at once.';
    const explanation = `${sentence(error.message.split('; keep the key')[0])}\n\n${effect}`;
    return (await ask({ title: 'This changes the key', text: explanation, yes: 'Cancel it and send a new one' })) === null ? null : send(true);
  }
}

async function save(form, thenQueue) {
  const { message, id } = form.dataset;
  const { warnings = [], option, fields } = thenQueue ? await requeueQuestion(message) : {};
  if (warnings.length && (await ask({ title: 'Save and queue?', text: warnings.join('\n\n'), option, yes: 'Save and queue' })) === null) return;
  await withReason(form.elements.reason.value, async reason => {
    const saved = await put(form, reason);
    if (saved === null) return;
    settle(form);
    const page = `${root}messages/${saved.id}`;
    if (saved.id !== id) return goTo(page, 'This is the new message.');
    form.dataset.etag = saved.etag;
    if (!thenQueue) return goTo(page, `Saved as revision ${saved.revision}. It stays ${saved.state}.`);
    const queued = await call('POST', `${message}/queue`, JSON.stringify({ reason, ...fields() }), { etag: saved.etag }).catch(error => {
      throw new Error(`it is saved, but not queued: ${error.message}`);
    });
    goTo(page, `Saved. ${results.queued(queued)}`);
  });
}

export function startEditor() {
  const form = $('#editor');
  if (!form) return;
  showDiff(form);
  form.elements.content.addEventListener('input', () => showDiff(form));
  form.addEventListener('submit', event => {
    event.preventDefault();
    busy(form, () => save(form, event.submitter?.value === 'queue'));
  });
}
