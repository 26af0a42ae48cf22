// Runs a built release, and writes its folder in test/releases/.
import assert from 'node:assert/strict';
import { randomUUID } from 'node:crypto';
import { existsSync } from 'node:fs';
import { cp, mkdir, mkdtemp, readFile, rm, writeFile } from 'node:fs/promises';
import { hostname, tmpdir } from 'node:os';
import path from 'node:path';
import { gzipSync } from 'node:zlib';
import { historyToJSON } from '@temporalio/common/lib/proto-utils';
import type { BulkLoadClient } from '../../client';
import type { Sandbox } from '../support/sandbox-controls';
import { type Running, start, succeed } from '../support/command';
import { JavaTool } from '../support/java-tool';
import { TemporalServer } from '../support/temporal-server';
import { ID_INPUTS, JOB_SETTINGS, JOBS, prepareJob } from './jobs';
import { NameNodeGate } from './name-node-gate';
import { RELEASES_DIR } from './pins';
import { answerOf, JobStore, type StoredJob } from './stored-job';
import { activitiesOf, commandsOf, entryPoint, exportsOf, messagesOf, startOf } from './surface';

export async function record(release: string, dir: string, sandbox: Sandbox): Promise<void> {
  const folder = path.join(RELEASES_DIR, release);
  assert(!existsSync(folder), `${release} is pinned already, in ${folder}`);
  // So low that the longer loads continue as new.
  const temporal = await TemporalServer.start('limit.historyCount.suggestContinueAsNew=70');
  const recorder = new Recorder(dir, sandbox, temporal);
  try {
    await recorder.run();
  } finally {
    await recorder.close();
    await temporal.stop();
  }
  for (const [name, bytes] of recorder.files) {
    await mkdir(path.dirname(path.join(folder, name)), { recursive: true });
    await writeFile(path.join(folder, name), name.endsWith('.gz') ? gzipSync(bytes) : bytes);
  }
  await cp(path.join(dir, 'schemas'), path.join(folder, 'schemas'), { recursive: true });
  console.log(`Pinned ${release} in ${folder}.`);
}

class Recorder {
  readonly files = new Map<string, Buffer>();
  private readonly messages = new Set<string>();
  private readonly java: JavaTool;
  private readonly store: JobStore;
  private readonly gate: NameNodeGate;
  private readonly loads: BulkLoadClient;
  private worker: Running | undefined;

  constructor(
    private readonly dir: string,
    private readonly sandbox: Sandbox,
    private readonly temporal: TemporalServer,
  ) {
    this.java = new JavaTool(sandbox);
    this.store = new JobStore(sandbox, this.java);
    this.gate = new NameNodeGate(sandbox.ports.namenodeHttp);
    this.loads = new (entryPoint(dir, '/client').BulkLoadClient)({
      client: temporal.client,
      settings: { confDirs: [sandbox.confDir], user: sandbox.user },
    });
  }

  async run(): Promise<void> {
    const { dir, temporal } = this;
    const settings = { ...JOB_SETTINGS, 'dfs.namenode.http-address': await this.gate.listen() };
    const flags = Object.entries(settings).flatMap(([key, value]) => ['-D', `${key}=${value}`]);
    this.worker = this.command({ TEMPORAL_ADDRESS: temporal.address }, 'worker', ...flags);
    await this.worker.printed(/Ready for loads/);
    await Promise.all([...Object.keys(JOBS).map((name) => this.job(name)), this.embedded()]);

    this.save('surface.json', {
      exports: exportsOf(dir),
      commands: await commandsOf(dir),
      activities: activitiesOf(dir),
      messages: [...this.messages].sort(),
    });
    const ids = ID_INPUTS.map(async (request) => {
      const { type, id } = await startOf(dir, temporal.client.connection, request);
      return { request, type, id };
    });
    this.save('load-ids.json', await Promise.all(ids));
  }

  async close(): Promise<void> {
    this.worker?.child.kill('SIGKILL');
    this.gate.close();
    await Promise.all([this.loads.close(), this.java.close()]);
  }

  private async job(name: string): Promise<void> {
    const { java, loads, store } = this;
    const { stuck, stopAt, cancel } = JOBS[name];
    const table = newTable();
    const { input, written } = await prepareJob(java, name, table);
    if (stuck) await this.setQuota(table, 1);
    const hold = stopAt && this.gate.hold(table, stopAt);
    const handle = await loads.start(input);
    const { id } = handle;
    const workflow = this.temporal.client.workflow.getHandle(id);
    const stopped = await Promise.race([
      answerOf(handle.result()),
      ...(hold ? [hold.reached] : []),
    ]);
    assert(!hold || !stopped, `${name} never made the call at which it is to stop`);
    if (stuck) assert.deepEqual(stopped, { code: 'Stuck' }, name);
    if (cancel) {
      await workflow.cancel();
      await this.untilCancelling(id);
      hold.lift();
      await answerOf(workflow.result());
      await loads.cancel(id, cancel);
    }
    const state = { input, place: await store.placeOf(table, id), ...(await store.take(table)) };

    if (stuck) await this.steer(id, table);
    if (hold && !cancel) await workflow.terminate();
    hold?.lift();
    const answer = await answerOf(loads.load(input));
    if (input.output) await loads.load({ source: input.output, table, workDir: input.workDir });
    else if (!cancel?.discard) await loads.verify(id);
    const cells = await java.digestStoreFiles(table);
    if (!cancel?.discard) assert.deepEqual(cells, written, name);
    this.save(`jobs/${name}.json`, { ...state, ending: { answer, cells } } satisfies StoredJob);
    await this.histories(name, id);
    console.error(`Recorded ${name}`);
  }

  /** Until then the workflow may still start the task that is held. */
  private async untilCancelling(id: string): Promise<void> {
    const isSettling = async () =>
      (await this.loads.status(id)).activities?.some(({ name }) => name === 'settleLoad') ?? true;
    while (!(await isSettling()));
  }

  /** Sends a stuck load every message, as a signal and as an update, and leaves it mended and stuck. */
  private async steer(id: string, table: string): Promise<void> {
    const { client } = this.temporal;
    for (const message of await messagesOf(client, id)) this.messages.add(message);
    const workflow = client.workflow.getHandle(id);
    for (const [name, argument] of [
      ['tune', { concurrency: 2 }],
      ['pause'],
      ['retry'],
      ['resume'],
    ]) {
      await workflow.signal(name as string, argument);
      await workflow.executeUpdate(name as string, { args: [argument] });
    }
    while ((await this.loads.status(id)).state !== 'stuck');
    await this.setQuota(table, -1);
  }

  /** Of every run of the load, and of the workflows that verified or settled it. */
  private async histories(name: string, id: string): Promise<void> {
    const { workflow } = this.temporal.client;
    const histories = [];
    for await (const run of workflow.list({ query: `WorkflowId STARTS_WITH '${id}'` })) {
      const history = await workflow.getHandle(run.workflowId, run.runId).fetchHistory();
      const scrub = (key: string, value) =>
        /^(identity|stackTrace)$/.test(key) ? undefined : value;
      histories.push(JSON.parse(historyToJSON(history), scrub));
    }
    this.save(`histories/${name}.json.gz`, histories);
  }

  /** A stuck load, since the server deletes those that have ended when their time is up. */
  private async embedded(): Promise<void> {
    const home = await mkdtemp(path.join(tmpdir(), 'hbase-upgrade-'));
    const run = async (...args: string[]) =>
      JSON.parse(
        (await this.command({ HBASE_BULKLOAD_HOME: home }, ...args, '--json').ended).stdout,
      );
    const table = newTable();
    const { input } = await prepareJob(this.java, 'load-stuck', table);
    await this.setQuota(table, 1);
    const { id, outcome } = await run('load', input.source, table, '--work-dir', input.workDir);
    assert.equal(outcome, 'stuck');
    const { state, source, startedAt, obstacles, unloaded } = await run('status', id);
    this.save('embedded.json', { id, state, source, table, startedAt, obstacles, unloaded });
    const [database, whole] = ['temporal/temporal.sqlite', 'whole'].map((f) => path.join(home, f));
    const vacuum =
      'import sqlite3, sys; sqlite3.connect(sys.argv[1]).execute("VACUUM INTO ?", sys.argv[2:])';
    await succeed('python3', ['-c', vacuum, database, whole]);
    // The server's own workers sign with its host. Lengths must stay as they are.
    const [host, raw] = [hostname(), await readFile(whole, 'latin1')];
    const scrubbed = raw.replace(
      new RegExp(`${host}(?=@|:[0-9a-f]{8}-)`, 'g'),
      'x'.repeat(host.length),
    );
    this.save('temporal.sqlite.gz', Buffer.from(scrubbed, 'latin1'));
    await rm(home, { recursive: true });
  }

  private setQuota(table: string, names: number): Promise<void> {
    return this.java.setNameQuota(`/hbase/data/default/${table}`, names);
  }

  private command(env: object, ...args: string[]): Running {
    const anonymous = ['--require', path.join(__dirname, 'anonymous.cjs')];
    const main = path.join(this.dir, 'dist/cli/main.js');
    return start(process.execPath, [...anonymous, main, ...args], {
      env: { ...this.sandbox.env, ...env },
    });
  }

  private save(name: string, value: object): void {
    const indent = name.endsWith('.gz') ? 0 : 1;
    const bytes = Buffer.isBuffer(value)
      ? value
      : Buffer.from(`${JSON.stringify(value, null, indent)}\n`);
    for (const dir of [this.dir, this.sandbox.dir])
      assert(!bytes.includes(dir), `${name} names ${dir}`);
    this.files.set(name, bytes);
  }
}

const newTable = () => `t${randomUUID().slice(0, 8)}`;
