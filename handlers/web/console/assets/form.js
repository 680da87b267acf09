// Reads a form as the JSON of a request.
//   name="a.b"      is a field of an object, and name="a[]" the list of the ticked values
//   data-read       names the reader of a field's text
//   data-clears     on a checkbox: the fields that it resets
//   data-required   on a fieldset: what to say if nothing in it is ticked
//   data-if="a x y" shows a part only while the field a is x or y; a hidden part is not read
//   data-changes    on the form: only what the user has changed is sent, so that nobody else's change is undone
//   data-if-changed on a field: it is sent only if the user has changed it
//   data-along      on a field of an object: it is sent, changed or not, whenever that object is
//   data-shape      on the form: names the function that turns its fields into the request
import { $, $$, on, textOf } from './page.js';

// What is pasted from a spreadsheet or a mail has any of these between its items.
const items = text => text.split(/[,;\t\n]/).map(item => item.trim()).filter(Boolean);

const labelOf = field => $('span', field.labels[0]).textContent.split(/[:,]/)[0];

const readers = {
  list: items,
  // A comma within quotes is part of a name.
  addresses: text => text.match(/("[^"]*"|[^,;\n])+/g).map(item => item.trim()).filter(Boolean),
  delays: text => (/^none$/i.test(text) ? [] : text.split(/[,;\s]+/).filter(Boolean)),
  // No content is as short as one byte.
  size: text => (/^(none|0)$/i.test(text) ? 1 : text),
  position: text => (/^\d+$/.test(text) ? Number(text) : text),
  headers: text => Object.fromEntries(text.split('\n').filter(line => line.trim()).map(line => {
    const [, name, value] = line.match(/^([^:]+):(.*)$/) ?? [];
    if (!name) throw new Error('write each header as Name: value');
    return [name.trim(), value.trim()];
  })),
  json(text, field) {
    try {
      JSON.parse(text);
    } catch (error) {
      throw new Error(`${labelOf(field)} is not JSON: ${error.message}`);
    }
    return new RawJSON(text);
  },
};

// RawJSON goes into a request as it was typed, so that a long number keeps its digits.
class RawJSON {
  constructor(text) {
    this.text = text;
  }
}

// encode is JSON.stringify that knows RawJSON.
export function encode(value) {
  if (value instanceof RawJSON) return value.text;
  if (Array.isArray(value)) return `[${value.map(encode)}]`;
  if (value === null || typeof value !== 'object') return JSON.stringify(value);
  return `{${Object.entries(value).filter(([, v]) => v !== undefined).map(([name, v]) => `${JSON.stringify(name)}:${encode(v)}`)}}`;
}

// valueOf returns null for a field that is empty.
function valueOf(field) {
  const { name, type, form } = field;
  if (name.endsWith('[]')) return $$(`[name="${name}"]:checked`, form).map(box => box.value);
  if (type === 'checkbox') return field.checked;
  // A message's content keeps its white space.
  const text = type === 'textarea' && !field.dataset.read ? textOf(field) : field.value.trim();
  if (!text) return null;
  if (type === 'datetime-local') return new Date(text).toISOString();
  if (type === 'number') return Number(text);
  return readers[field.dataset.read]?.(text, field) ?? text;
}

export function isChanged(field) {
  if (field.type === 'checkbox') return field.checked !== field.defaultChecked;
  if (field.options) return field.selectedIndex !== Math.max(0, [...field.options].findIndex(option => option.defaultSelected));
  return field.value !== field.defaultValue;
}

function set(body, name, value) {
  const [outer, inner] = name.replace('[]', '').split('.');
  if (inner) (body[outer] ??= {})[inner] = value;
  else body[outer] = value;
}

function fieldsOf(form) {
  const unticked = $$('[data-required]', form).find(part => !part.closest('[hidden]') && !$(':checked', part));
  if (unticked) throw new Error(unticked.dataset.required);
  const body = {};
  const onlyChanges = 'changes' in form.dataset;
  const fields = [...form.elements].filter(field => field.name);
  const isSent = field => isChanged(field) || !(onlyChanges || 'ifChanged' in field.dataset);
  for (const field of fields.filter(field => !field.disabled && isSent(field))) {
    const value = valueOf(field);
    const isEmpty = value === null || (field.name.endsWith('[]') && !value.length);
    if (onlyChanges || !isEmpty) set(body, field.name, value);
  }
  for (const field of $$('[data-along]:enabled', form)) {
    if (body[field.name.split('.')[0]]) set(body, field.name, valueOf(field));
  }
  // Another kind of endpoint would refuse the settings that it does not have.
  if (onlyChanges && 'kind' in body) {
    for (const field of fields.filter(field => field.disabled)) body[field.name.split('.')[0]] = null;
  }
  for (const box of $$('[data-clears]:checked:enabled', form)) {
    for (const name of box.dataset.clears.split(' ')) set(body, name, null);
  }
  if (onlyChanges && !Object.keys(body).length) throw new Error('nothing has been changed');
  return body;
}

// An activation has one company, so several companies make several activations.
function splitActivations({ event, states, queues, types, filters, companies, ...rest }) {
  const list = filters && !filters.text.startsWith('[') ? [filters] : filters;
  const each = companies?.filter((company, i) => companies.findIndex(other => other.toLowerCase() === company.toLowerCase()) === i) ?? [undefined];
  return [rest, event ? each.map(company => ({ event, states, queues, types, filters: list, company })) : []];
}

const shapes = {
  endpoint(fields) {
    const [endpoint, activations] = splitActivations(fields);
    return { ...endpoint, activations };
  },
  activations: fields => ({ activations: splitActivations(fields)[1] }),
};

// bodyOf returns the body of the request that a form stands for.
export function bodyOf(form) {
  const fields = fieldsOf(form);
  return shapes[form.dataset.shape]?.(fields) ?? fields;
}

export function showParts(form) {
  for (const part of $$('[data-if]', form)) {
    const [name, ...values] = part.dataset.if.split(' ');
    part.hidden = !values.includes(form.elements[name].value);
  }
  for (const field of form.elements) field.disabled = Boolean(field.closest('[data-if][hidden]'));
}

export function startForms() {
  const showAll = () => $$('form:has([data-if])').forEach(showParts);
  showAll();
  on('change', 'form:has([data-if])', showParts);
  // Going back to a page brings its choices back.
  addEventListener('pageshow', showAll);
  // A field that is not valid cannot say so while it is folded away.
  document.addEventListener('invalid', ({ target }) => target.closest('details')?.setAttribute('open', ''), true);
}
