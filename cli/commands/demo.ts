import { mkdtemp, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import path from 'node:path';
import { Cluster } from '../../activities/common/cluster';
import { isOpen, regionIndexOf } from '../../lib/hbase';
import { loadSettings } from '../../lib/settings';
import { Sandbox, type Mode } from '../../sandbox';
import { DEMO_COLUMNS, DEMO_FAMILIES, DEMO_ROWS, demoCsv, demoRow } from '../demo-text';
import { EXIT, print, tell } from '../output/output';
import { renderResult } from '../output/render';
import { watchForInterruption } from '../session/interruption';
import { JobRun } from '../session/run-job';
import { modeOf, sandboxDir } from './sandbox';

const REGIONS = 8;
/** Often enough to catch each phase. */
const POLL_MS = 100;

export async function run(flags: Mode): Promise<number> {
  const { signal } = watchForInterruption();
  const dir = sandboxDir();
  const wasThere = await Sandbox.open(dir);
  const sandbox = await Sandbox.up(dir, { log: tell, mode: modeOf(flags) });
  // The Kerberos library reads its settings from nowhere else.
  Object.assign(process.env, sandbox.env);
  try {
    const id = await demonstrate(signal);
    const command =
      process.env.npm_lifecycle_event === 'demo' ? 'npm run cli --' : 'hbase-bulkload';
    print(`\nTo see the import's history in the Temporal UI, run:\n  ${command} ui ${id}`);
    return EXIT.ok;
  } finally {
    if (!wasThere) await sandbox.down();
  }
}

/** Returns the import's ID. */
async function demonstrate(signal: AbortSignal): Promise<string> {
  const cluster = new Cluster(loadSettings({}));
  const dir = await mkdtemp(path.join(tmpdir(), 'hbase-demo-'));
  try {
    const table = `demo_${Date.now().toString(36)}`;
    const file = path.join(dir, 'sensors.csv');
    tell(`Creating table ${table} with ${REGIONS} regions, and writing ${file}`);
    const splitKeys = Array.from({ length: REGIONS - 1 }, (_, index) =>
      demoRow(((index + 1) * DEMO_ROWS) / REGIONS).toString('hex'),
    );
    const families = DEMO_FAMILIES.map((name) => ({ name, settings: {} }));
    await cluster.hbase.createTable(table, families, splitKeys, signal);
    await writeFile(file, demoCsv());

    tell(`hbase-bulkload import file://${file} ${table} --header --columns ${DEMO_COLUMNS}`);
    const input = { inputs: [`file://${file}`], table, header: true, columns: DEMO_COLUMNS };
    const load = new JobRun(input, { pollMs: POLL_MS });
    print(renderResult((await load.run())!));
    await readBack(cluster, table, signal);
    return load.id!;
  } finally {
    await cluster.close();
    await rm(dir, { recursive: true });
  }
}

async function readBack({ hbase }: Cluster, table: string, signal: AbortSignal): Promise<void> {
  print('\nRead back from HBase:');
  const regions = (await hbase.regions(table, signal)).filter(isOpen);
  for (const row of [0, DEMO_ROWS / 2, DEMO_ROWS - 1].map(demoRow)) {
    const region = regions[regionIndexOf(regions, row.toString('hex'))]!;
    const cells = [...(await hbase.getRow(region, row, signal))];
    print(
      `  ${row.toString()}  ${cells.map(([name, value]) => `${name}=${value.toString()}`).join('  ')}`,
    );
  }
}
