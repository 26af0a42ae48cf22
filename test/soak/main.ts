// Runs a Schedule on a landing directory while a producer writes to it, and workers and Temporal are
// killed. docs/sandbox.md says what is checked.
import assert from 'node:assert/strict';
import { posix } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { program } from 'commander';
import fc from 'fast-check';
import { Cluster } from '../../activities/common/cluster';
import { positiveInteger } from '../../cli/options/parsers';
import { sum } from '../../lib/lists';
import { loadSettings } from '../../lib/settings';
import { Fleet } from '../chaos/fleet';
import { runCommand } from '../support/command';
import { JavaTool } from '../support/java-tool';
import { startSandbox } from '../support/servers';
import { TemporalServer } from '../support/temporal-server';
import { Producer } from './producer';

async function soak({ minutes, seed }: { minutes: number; seed: number }): Promise<void> {
  const { sandbox, stop } = await startSandbox();
  const temporal = await TemporalServer.start();
  const env = { ...sandbox.env, TEMPORAL_ADDRESS: temporal.address };
  const [java, fleet] = [new JavaTool(sandbox), new Fleet(env)];
  const cluster = new Cluster(loadSettings({ confDirs: [sandbox.confDir], user: sandbox.user }));
  const table = `soak${Date.now()}`;
  const [landing, archive, quarantine] = ['in', 'done', 'bad'].map(
    (name) => `/user/loader/${table}/${name}`,
  );
  const numbers = fc.sample(fc.noBias(fc.nat(999_999)), { seed, numRuns: 200 * minutes });
  const random = () => numbers.pop() / 1e6;
  const producer = new Producer(cluster.fs, landing, random);
  const kills = { worker: 0, Temporal: 0, pruned: 0 };

  async function command(...args: string[]) {
    const { code, stdout, stderr } = await runCommand([...args, '--json'], { env });
    assert.equal(code, 0, stderr);
    return JSON.parse(stdout);
  }
  const filesIn = async (dir: string) =>
    (await java.listRecursive(dir))
      .filter(({ isDir }) => !isDir)
      .map(({ path }) => posix.basename(path));

  async function produce(untilMs: number) {
    // The pauses make some runs idle.
    for (; Date.now() < untilMs; await sleep(random() < 0.05 ? 30_000 : 4000 * random()))
      await producer.dropOne();
    await producer.finish();
  }

  async function harm(untilMs: number) {
    for (let turn = 1; await sleep(15_000 + 20_000 * random()), Date.now() < untilMs; turn++) {
      const busy = await fleet.nextToLog(/"activityType":"hbase\.(?!planImport)/);
      await sleep(300 * random());
      if (turn % 3 === 0) await temporal.restart();
      else await (busy.child.kill('SIGKILL'), busy.ended);
      kills[turn % 3 === 0 ? 'Temporal' : 'worker']++;
      await fleet.revive();
      if (turn % 5 === 0)
        kills.pruned += (await command('prune', table, '--older-than', '1m')).journals;
      console.error(
        `${new Date().toISOString()} ${JSON.stringify({ ...kills, files: producer.goodFiles })}`,
      );
    }
  }

  try {
    await java.createTable({ table, families: [{ name: 'd' }], splitKeys: ['33', '36'] });
    await java.mkdirs(landing);
    await fleet.revive();
    await command(
      ...['schedule', 'create', table, '--every', '10s', 'import', landing, table],
      ...[
        '--columns',
        'HBASE_ROW_KEY,d:x',
        '--landing',
        '--min-age-seconds',
        '2',
        '--require-success',
      ],
      ...['--archive', archive, '--quarantine', quarantine],
    );
    const untilMs = Date.now() + 60_000 * minutes;
    await Promise.all([produce(untilMs), harm(untilMs)]);
    for (let tries = 0; (await java.listRecursive(landing)).length > 0; tries++) {
      assert(tries < 120, `Still waiting: ${await filesIn(landing)}`);
      await sleep(1000);
    }
    await command('schedule', 'pause', table);

    const outcomes: Record<string, number> = {};
    let reported = 0;
    for await (const { workflowId } of temporal.client.workflow.list({
      query: "WorkflowType = 'hbaseImport'",
    })) {
      const { outcome, quarantined } = await temporal.client.workflow
        .getHandle(workflowId)
        .result();
      const kind = outcome === 'empty' && !quarantined ? 'idle' : 'busy';
      outcomes[kind] = (outcomes[kind] ?? 0) + 1;
      reported += quarantined;
    }
    // The table never compacts, so its store files show any repeat.
    const rows = (await java.storedCells(table)).map((cell) => cell.slice(0, cell.indexOf('/')));
    assert.deepEqual(rows.sort(), producer.goodRows.sort());
    const expected = producer.badFiles.flatMap((name) => [name, `_${name}.reason.txt`]).sort();
    assert.deepEqual(
      (await filesIn(quarantine)).filter((name) => !name.startsWith('.draft-')).sort(),
      expected,
    );
    assert.equal((await filesIn(archive)).length, producer.goodFiles);
    const { runs } = await command('history', table);
    const total = (field: string) => sum(runs, (run) => run[field] ?? 0);
    const bad = producer.badFiles.length;
    assert.deepEqual(
      [total('rows'), total('cells'), total('quarantined'), reported],
      [rows.length, rows.length, bad, bad],
    );
    console.log(
      JSON.stringify({
        seed,
        minutes,
        dropped: producer.counts,
        rows: rows.length,
        runs: outcomes,
        journals: runs.length,
        ...kills,
      }),
    );
  } finally {
    await Promise.all([fleet.stop(), java.close(), cluster.close()]);
    await Promise.all([temporal.stop(), stop()]);
  }
}

program
  .name('npm run soak --')
  .option('--minutes <n>', 'how long the producer goes on', positiveInteger, 30)
  .option('--seed <n>', 'for the files and the kills', positiveInteger, 1)
  .action(soak)
  .parseAsync();
