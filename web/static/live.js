// Who holds the rig, how far they are, who waits, and what the operator is asked.

import * as api from './api.js';
import {actionButton, byId, element, redraw, setChildren} from './dom.js';
import {Lanes} from './lanes.js';
import {counted, link, moment, roughly, rowName} from './words.js';

function orderName(order) {
  const scenarios = order.only.map(scenario => rowName({scenario, matrix: order.matrix}));
  const parts = [order.plans.join(', '), scenarios.join(', '), order.tags.map(tag => `tag ${tag}`).join(', ')];
  return parts.filter(Boolean).join(' · ') + (order.phones.length ? ` on ${order.phones.join(', ')}` : '');
}

function cancelButton(job) {
  const cancel = () => api.remove(api.path`jobs/${job.id}`);
  return actionButton(job.cancelling ? 'Stopping…' : 'Cancel', cancel, {disabled: job.cancelling});
}

function trialName({cells, trial, trials}) {
  if (!cells.length) return 'Not begun';
  const phones = cells.length === 1 ? cells[0].phone : counted(cells.length, 'phone');
  return [element('b', {}, rowName(cells[0])), ` on ${phones}, trial ${trial} of ${trials}`];
}

/** One process that holds the rig. */
class Holder {
  constructor() {
    this.lanes = new Map();
    this.clocks = [];
    this.head = element('header');
    this.bays = element('div', {class: 'bays'});
    this.trials = element('div', {class: 'trials-now'});
    this.node = element('section', {class: 'card holder'}, this.head, this.bays, this.trials);
  }

  lanesOf(phone) {
    if (!this.lanes.has(phone)) this.lanes.set(phone, new Lanes(phone));
    return this.lanes.get(phone);
  }

  show(holder, job, isAsking) {
    const cells = holder['total-cells'] === null ? '' : `${holder['finished-cells']} of ${counted(holder['total-cells'], 'cell')} done · `;
    redraw(this.head, [holder.run, cells, job], () => [
      element('div', {},
        element('h2', {}, holder.run === null ? 'The rig is in use' : `Run ${holder.run}`, ' ',
          job && element('span', {}, job.order.label || orderName(job.order))),
        element('small', {}, `${cells}${job ? 'started here' : holder.user}, ${moment(holder.since)}`),
        !job && element('code', {}, holder.command)),
      job && cancelButton(job),
    ]);

    this.clocks = [];
    setChildren(this.bays, holder.bays.map(bay => {
      const left = bay['seconds-left'];
      const clock = element('p', {class: 'left'}, left === null ? 'finished' : 'waiting for the operator');
      if (left !== null && !(isAsking && holder.bays.length === 1)) this.clocks.push([clock, performance.now() + 1000 * left]);
      return element('div', {class: 'bay'},
        element('p', {}, bay.name && element('em', {class: 'badge'}, bay.name), left !== null && trialName(bay)), clock,
        element('progress', {value: bay['share-done'], 'aria-label': bay.name || 'Progress'}));
    }));
    const phones = holder.bays.flatMap(bay => bay.cells.map(cell => cell.phone));
    redraw(this.trials, phones, () => phones.map(phone => this.lanesOf(phone).node));
    this.tick();
  }

  tick() {
    for (const [clock, end] of this.clocks) clock.textContent = `about ${roughly((end - performance.now()) / 1000)} left`;
    for (const lanes of this.lanes.values()) lanes.tick();
  }
}

let holders = new Map();

function queueItem(title, note, extra) {
  return element('li', {}, element('div', {}, element('p', {}, title), element('small', {}, note)), extra);
}

function endedItem(job) {
  const outcome = job.state === 'cancelled' ? 'cancelled' : job.message || 'finished';
  const run = job.run !== null && element('a', {href: link({view: 'run', run: job.run})}, `Run ${job.run}`);
  return queueItem(job.order.label || orderName(job.order), outcome, run);
}

function showQueue(status) {
  const queued = status.queue.filter(job => !status.holders.some(holder => holder.job === job.id));
  const others = status.waiting.filter(waiter => waiter.job === null);
  // A run that ended well speaks for itself, below.
  const ended = status.ended.slice(-1).filter(job => job.state === 'cancelled' || job.message);
  redraw(byId('queue'), [queued, others, ended], () => [
    queued.length + others.length > 0 && element('section', {class: 'card'}, element('h2', {}, 'Queue'), element('ol', {},
      others.map(waiter => queueItem(element('code', {}, waiter.command), `${waiter.user}, waiting since ${moment(waiter.since)}`)),
      queued.map(job => queueItem(orderName(job.order), job.order.label || `job ${job.id}`, cancelButton(job))))),
    ended.length > 0 && element('section', {class: 'card'}, element('h2', {}, 'Last job'), element('ol', {}, ended.map(endedItem))),
  ]);
}

function showPrompts(prompts) {
  redraw(byId('prompts'), prompts, () => prompts.map(prompt => element('div', {class: 'notice prompt'},
    element('div', {},
      element('small', {}, `${prompt.run === null ? 'A run' : `Run ${prompt.run}`} asks the operator`),
      element('p', {}, prompt.text)),
    actionButton('Done', () => api.post(api.path`prompts/${prompt.id}`), {class: 'primary'}))));
}

export function showStatus(status) {
  holders = new Map(status.holders.map(({id}) => [id, holders.get(id) || new Holder()]));
  for (const holder of status.holders) {
    const isAsking = status.prompts.some(prompt => prompt.run === holder.run);
    holders.get(holder.id).show(holder, status.queue.find(job => job.id === holder.job), isAsking);
  }
  redraw(byId('holders'), [...holders.keys()], () => [...holders.values()].map(holder => holder.node));
  showQueue(status);
  showPrompts(status.prompts);
}

export function showLanes(news) {
  if (!holders.has(news.holder)) return;
  holders.get(news.holder).lanesOf(news.phone).add(news);
  requestAnimationFrame(tick);
}

export function tick() {
  for (const holder of holders.values()) holder.tick();
}
