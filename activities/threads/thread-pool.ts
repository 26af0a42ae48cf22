import { randomUUID } from 'node:crypto';
import { MessageChannel } from 'node:worker_threads';
import { Piscina } from 'piscina';
import { abortable } from '../../lib/abort';
import { usableCores } from '../../lib/cores';
import { invalidInput } from '../../lib/errors';
import type { Mapper } from '../../lib/mapping/mapper';
import { MapperRunner } from '../../lib/mapping/mapper-runner';
import { packagePath } from '../../lib/package-path';
import type { Cluster } from '../common/cluster';
import type { StepContext } from '../common/context';
import { errorOf } from '../common/refusals';
import { assertSameVersion } from '../import/mapper-version';
import { returnFreeMemory } from './free-memory';
import type { ThreadReply, ThreadRequest } from './thread';
import { perform, type OutcomeOf, type ThreadTask } from './thread-task';
import { Turns } from './turns';

/** Threads need compiled code, even where this module is run from its source. */
const THREAD_FILE = packagePath('dist/activities/threads/thread.js');
/** A new thread spends seconds on compiling, so one outlasts the gap between a Schedule's runs. */
const IDLE_THREAD_MS = 20 * 60_000;

/** Runs the tasks that keep a core busy: on threads, or on the worker's own if a mapper is involved. */
export class ThreadPool {
  private readonly mappers: Map<string, Mapper>;
  private readonly runners = new Map<string, MapperRunner>();
  private readonly keys = new WeakMap<Cluster, string>();
  private readonly turns = new Turns(usableCores());
  private pool: Piscina<ThreadRequest, ThreadReply> | undefined;
  private lastMapping: Promise<unknown> = Promise.resolve();

  constructor(mappers: Record<string, Mapper>) {
    this.mappers = new Map(Object.entries(mappers));
  }

  mapperNamed(name: string): MapperRunner {
    const mapper = this.mappers.get(name);
    if (typeof mapper === 'function') {
      if (!this.runners.has(name)) this.runners.set(name, new MapperRunner(name, mapper));
      return this.runners.get(name)!;
    }
    const known = [...this.mappers.keys()].join(', ') || 'none';
    throw invalidInput(
      `mapper ${name}`,
      `the worker has no function of this name; it has ${known}`,
      "Give every worker its module with --mappers, or the plugin's `mappers`.",
    );
  }

  run<Work extends ThreadTask>(context: StepContext, work: Work): Promise<OutcomeOf<Work>>;
  run(context: StepContext, work: ThreadTask): Promise<OutcomeOf<ThreadTask>> {
    if (!('rules' in work) || work.rules.mapper === undefined || work.task.kind !== 'sort') {
      const turn = this.turns.take(work.journalDir, () => this.runOnThread(context, work));
      return abortable(turn, context.signal);
    }
    // A function cannot go to another thread. Two at once here would only take twice the memory.
    const runner = this.mapperNamed(work.rules.mapper);
    assertSameVersion(work.journalDir, work.rules, runner.mapper);
    const mapping = this.lastMapping.then(() => perform(context, work, runner));
    this.lastMapping = mapping.catch(() => undefined);
    return abortable(mapping, context.signal);
  }

  async close(): Promise<void> {
    const { pool } = this;
    this.pool = undefined;
    await pool?.destroy();
  }

  private async runOnThread(
    context: StepContext,
    work: ThreadTask,
  ): Promise<OutcomeOf<ThreadTask>> {
    const { cluster, signal } = context;
    signal.throwIfAborted();
    returnFreeMemory();
    this.pool ??= new Piscina({
      filename: THREAD_FILE,
      name: 'serve',
      minThreads: 0,
      maxThreads: usableCores(),
      idleTimeout: IDLE_THREAD_MS,
      // Blocking between tasks would keep a thread from noticing that its sockets have closed.
      atomics: 'disabled',
      recordTiming: false,
    });
    if (!this.keys.has(cluster)) this.keys.set(cluster, randomUUID());
    const { user, entries } = cluster.settings;
    const { port1: ours, port2: port } = new MessageChannel();
    ours.on('message', (text: string) => context.report(text));
    try {
      const request = {
        work,
        port,
        cluster: { key: this.keys.get(cluster)!, user, entries, allow: cluster.allow },
      };
      const reply = await abortable(this.pool.run(request, { transferList: [port] }), signal);
      if ('failure' in reply) throw errorOf(reply.failure);
      return reply.outcome;
    } finally {
      ours.close();
    }
  }
}
