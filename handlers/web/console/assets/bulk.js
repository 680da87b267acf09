// Acting on many messages: those that are ticked, or all that match the nearest data-filter.
import { countFirst, skipped } from './counted.js';
import { erase, startErase } from './erase.js';
import { positionOf, refresh } from './live.js';
import { $, $$, ask, busy, count, on, toast } from './page.js';

const takenBack = 'If one is out with a worker or a service, their answer no longer counts.';

// Each action's verb, its effect, and its word once it is done.
const effects = {
  process: ['Process', `Each gets one attempt now or goes to the next worker that asks, oldest first, even if it is scheduled for later. ${takenBack}`, 'attempted'],
  queue: ['Queue', 'Each gets fresh attempts. One that later messages have passed runs out of order, and one that a correction replaced runs beside that. ' +
    'A schedule is not kept; to keep it, queue that message on its own page.', 'queued again'],
  cancel: ['Cancel', `A canceled message is not processed, and no longer holds up those behind it. ${takenBack}`, 'canceled'],
  trash: ['Trash', 'Failed ones are canceled first. A message can be restored until the trash is erased.', 'moved to the trash'],
  restore: ['Restore', 'A restored message shows in the lists again.', 'restored'],
};

const ticked = () => $$('[name=id]:checked').map(box => box.value);

function showSelection(allMatching) {
  const n = ticked().length;
  $('#list').toggleAttribute('data-all', allMatching);
  $('#selected').textContent = allMatching ? 'All that match, on every page' : n ? `${n} selected` : 'None selected';
  $('#select-matching').hidden = allMatching;
  Object.assign($('#select-page'), { checked: n === $$('[name=id]').length, indeterminate: n > 0 && n < $$('[name=id]').length });
  const allowed = $$('[name=id]:checked').flatMap(box => box.dataset.actions.split(', '));
  for (const button of $$('[data-bulk]')) button.disabled = !allMatching && !allowed.includes(button.dataset.bulk);
}

function tickAll(checked, allMatching) {
  for (const box of $$('[name=id]')) box.checked = checked;
  showSelection(allMatching);
  // The button that led here is hidden or disabled now.
  $('#select-page').focus({ preventScroll: true });
}

function selectionOf(button) {
  if (button.closest('[data-all]')) return { filter: JSON.parse(button.closest('[data-filter]').dataset.filter) };
  return { ids: ticked(), unchanged_since: positionOf($('#list')) };
}

function summary({ changed, outcomes = {}, skipped: left }, done) {
  const states = Object.entries(outcomes).map(([state, n]) => `${n.toLocaleString('en')} ${state}`).join(', ');
  return `${count(changed, 'message')} ${done}${states && `: ${states}`}${left ? `; ${left.toLocaleString('en')} skipped` : ''}.`;
}

const staleCount = ({ reasons }) => reasons.find(r => r.code === 'stale')?.count ?? 0;

// A message that has changed since the count is skipped as stale, or no longer matches the filter.
const hadChanged = (trial, result) => staleCount(result) > staleCount(trial) || result.matched < trial.matched;

async function act(button) {
  const action = button.dataset.bulk;
  if (action === 'erase') return finish(await erase(selectionOf(button)));
  const [verb, effect, done] = effects[action];
  const { trial, list, reason, act: run } = await countFirst(action, selectionOf(button));
  if (!trial.would_change) {
    await ask({ title: 'Nothing to do', text: skipped(trial) || 'No message matches any more.' });
    return finish('');
  }
  const question = `${verb} ${count(trial.would_change, 'message')}`;
  const units = trial.unit_members && `That includes ${count(trial.unit_members, 'message')} that you did not select, since a transaction shares one outcome.`;
  const given = await ask({ title: `${question}?`, text: [effect, units, skipped(trial)].filter(Boolean).join('\n\n'), list, yes: question, reason });
  if (given === null) return;
  const result = await run({ reason: given });
  if (result.changed !== trial.would_change) {
    const title = hadChanged(trial, result) ? 'Some had changed meanwhile' : `${count(result.changed, 'message')} ${done}, not ${trial.would_change}`;
    await ask({ title, text: `${summary(result, done)} You had confirmed ${trial.would_change}.\n\n${skipped(result)}`.trim() });
  }
  await finish(summary(result, done));
}

// finish says what was done, unless that is null.
async function finish(done) {
  if (done === null) return;
  if ($('#select-page')) tickAll(false, false);
  toast(done);
  await refresh(true);
}

export function startBulk() {
  startErase();
  on('change', '[name=id]', () => showSelection(false));
  on('change', '#select-page', box => tickAll(box.checked, false));
  on('click', '#select-matching', () => tickAll(true, true));
  on('click', '[data-bulk]', button => busy(button, () => act(button)));
  // Going back to a list brings its ticks back.
  addEventListener('pageshow', () => $('#select-page') && showSelection(false));
}
