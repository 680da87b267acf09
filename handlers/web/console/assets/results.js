// Words for what the server did, each made from its answer. data-result names one of them.
import { ask, call, count, root, sentence, sleep, toast } from './page.js';

const waits = {
  blocked: 'It waits for an earlier message.',
  paused: 'Its queue is paused.',
  scheduled: 'It is scheduled for later.',
  handler_down: 'Its handler or address is down.',
  no_handler: 'No node has its handler.',
  no_worker: 'No worker asks for it.',
  out: 'It is out, and its outcome is still to come.',
  snoozed: 'Its handler has asked for it again later.',
};

// In a manual queue, a message is scheduled for no time.
const waitOf = ({ reason, until }) => (reason === 'scheduled' && !until ? 'It waits for the next run of its queue.' : waits[reason]);

const andWait = (text, { waiting }) => `${text} ${waitOf(waiting ?? {}) ?? ''}`.trim();
const andUnit = (text, { unit_size: size }) => (size ? `${text} So were the others that share its outcome.` : text);

// awaitRebuild says when a view has caught up with where the log ended, unless the page has been left by then.
async function awaitRebuild({ name, position, lag }) {
  for (;;) {
    await sleep(1000);
    const view = await call('GET', `${root}api/v1/projections/${encodeURIComponent(name)}`).catch(() => null);
    if (!view) return;
    if (!view.building && view.position >= position + lag) return toast(`The rebuild of ${name} has finished.`);
  }
}

export const results = {
  sent: ({ id, duplicate }) => (duplicate ? `This had been accepted already, as message ${id}. Nothing was sent twice.` : `Message ${id} was accepted.`),
  queued: message => andWait(andUnit('It was queued again.', message), message),
  canceled: message => andUnit('It was canceled.', message),
  attempted(message) {
    if (message.state === 'Processed') return 'It is Processed.';
    if (message.state === 'Failed') return 'The attempt failed, and it is Failed.';
    return andWait(`It is not processed yet, and is ${message.state}.`, message);
  },
  run: ({ finished_at: finished, processed, failed, queued }) =>
    (finished ? `The run has finished: ${processed} processed, ${failed} failed.` : `The run has begun. ${count(queued, 'message')} still Queued.`),
  async reloaded({ node, changed, warnings }) {
    if (warnings?.length) await ask({ title: 'Reloaded, with warnings', text: warnings.map(sentence).join('\n\n') });
    if (!changed?.length) return `${node} has read its config, and nothing in it has changed.`;
    return `${node} has reloaded. Changed: ${changed.slice(0, 5).join(', ')}${changed.length > 5 ? ` and ${changed.length - 5} more` : ''}.`;
  },
  rebuilding(view) {
    awaitRebuild(view);
    return `The rebuild of ${view.name} has begun.`;
  },
};
