// Erasing, from a message's page or a list, and the search for a text that comes before it.
import { countFirst } from './counted.js';
import { positionOf, refresh } from './live.js';
import { $, $$, ask, busy, call, count, goTo, on, root, sentence, toast } from './page.js';

const element = (name, properties) => Object.assign(document.createElement(name), properties);
const warning = 'This cannot be undone. The log keeps the ids, your name and your reason, so do not name the person in it.';

// erase asks, and erases some ids or all that match a filter. It resolves to what to tell the user,
// which is empty if nothing could be erased, or to null if the user backs out.
export async function erase(selection) {
  const { trial, list, act } = await countFirst('erase', selection);
  if (!trial.would_change) {
    await ask({ title: 'Nothing to do', text: trial.reasons.map(r => sentence(r.detail)).join('\n\n') || 'No message matches any more.' });
    return '';
  }

  const option = trial.linked.length ? { label: `Also erase the follow-ups, replays and corrections: ${count(trial.linked.length, 'message')}` } : undefined;
  const question = `Erase ${count(trial.would_change, 'message')}`;
  const scope = selection.filter ? 'That counts those in the trash and in the archive that match. ' : '';
  const reason = await ask({ title: `${question}?`, text: scope + warning, list, option, yes: question, reason: 'required' });
  if (reason === null) return null;

  const result = await act({ reason, linked: Boolean(option?.checked) });
  const left = [...result.linked, ...(result.related ?? [])];
  if (left.length || result.skipped) {
    const skipped = result.reasons.map(r => `${count(r.count, 'message')} could not be erased. ${sentence(r.detail)}`);
    const others = left.length ? ['These are linked to what was erased, and may have the same key and text:'] : [];
    await ask({ title: 'Some is left', text: [...skipped, ...others].join('\n\n'), value: left.join('\n') });
  }
  return result.erased.length ? `${count(result.erased.length, 'message')} erased.` : '';
}

const places = { store: 'In the store', archive: 'In the archive', set_aside: 'Set aside', log: 'In the log, and cannot be erased' };
const maxExcerpts = 3;

// addHit gives each message one row, however many hits it has.
function addHit(hit, rows) {
  const key = hit.id || `event ${hit.position}`;
  if (!rows.has(key)) {
    const row = $('#hit').content.firstElementChild.cloneNode(true);
    Object.assign($('input', row), { value: hit.id, checked: !!hit.id, hidden: !hit.id, ariaLabel: `Select ${key}` });
    $('a', row).textContent = key;
    if (hit.place === 'store') $('a', row).href = `${root}messages/${encodeURIComponent(hit.id)}`;
    $('small', row).textContent = [hit.queue, hit.type, hit.key].filter(Boolean).join(' · ');
    row.cells[2].textContent = places[hit.place];
    rows.set(key, row);
    $('#hits tbody').append(row);
  }
  const found = rows.get(key).cells[3];
  if (found.childElementCount < 2 * maxExcerpts) {
    found.append(element('div', { textContent: hit.excerpt }), element('small', { textContent: `${hit.part} of ${hit.event}` }));
  }
}

const tickedHits = () => $$('[name=found]:checked').map(box => box.value);
let searched = '';

async function find(text) {
  const rows = new Map();
  const unreadable = [];
  searched = text;
  $('#hits tbody').replaceChildren();
  $('#erase-found').disabled = true;
  for (let cursor = ''; cursor !== null; ) {
    const page = await call('POST', `${root}api/v1/messages/find`, JSON.stringify({ text, cursor }));
    for (const hit of page.items) addHit(hit, rows);
    unreadable.push(...page.unreadable);
    cursor = page.next;
    $('#hits').hidden = false;
    Object.assign($('#find-progress'), { max: page.total || 1, value: page.done, hidden: cursor === null });
    Object.assign($('#unreadable'), { textContent: `Not searched: ${unreadable.join('; ')}`, hidden: !unreadable.length });
    $('#find-status').textContent = `Searching the ${page.step}: ${page.done.toLocaleString('en')} of ${page.total.toLocaleString('en')}`;
  }
  $('#find-status').textContent = rows.size ? `Found ${rows.size.toLocaleString('en')}` : 'Nothing has that text';
  $('#erase-found').disabled = !tickedHits().length;
}

async function eraseFound() {
  const done = await erase({ ids: tickedHits() });
  if (done === null) return;
  toast(done);
  await find(searched);
}

// A button with data-erase="ID" erases that, and then goes to data-then. What can change is in a live part, and is erased only as that shows it.
async function eraseShown(button) {
  const { dataset } = button;
  const part = button.closest('[data-live]');
  const done = await erase({ ids: [dataset.erase], unchanged_since: part ? positionOf(part) : undefined });
  if (done) goTo(dataset.then ?? `${root}messages`, done);
  else if (done !== null) await refresh(true);
}

export function startErase() {
  on('click', '[data-erase]', button => busy(button, () => eraseShown(button)));
  on('click', '#erase-found', button => busy(button, eraseFound));
  on('change', '[name=found]', () => ($('#erase-found').disabled = !tickedHits().length || $('#find').ariaBusy === 'true'));
  on('submit', '#find', (form, event) => {
    event.preventDefault();
    busy(form, () => find(form.elements.text.value));
  });
}
