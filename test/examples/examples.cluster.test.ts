import path from 'node:path';
import { beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { ROOT, start, succeed } from '../support/command';
import { gate } from '../support/faults';
import { addDigests } from '../support/java-tool';
import { useLoads } from '../support/loads';
import { PYTHON_EXAMPLES, pythonWith } from '../support/python';
import { temporalAddress } from '../support/sandbox';
import { type Target, useTables } from '../support/tables';

const tables = useTables();
const loads = useLoads();

describe('the Python script', () => {
  let bin: string;
  beforeAll(async () => void (bin = await pythonWith('ruff==0.17.8')));

  function script(id: string, { source, table }: Target) {
    const args = ['bulk_load.py', id, source, table, '--task-queue', loads.taskQueue];
    const env = { TEMPORAL_ADDRESS: temporalAddress() };
    const running = start(path.join(bin, 'python'), args, { cwd: PYTHON_EXAMPLES, env });
    onTestFinished(() => void running.child.kill('SIGKILL'));
    return running;
  }

  async function resultOf({ ended }: ReturnType<typeof script>) {
    const { code, stdout, stderr } = await ended;
    expect(code, stderr).toBe(0);
    return JSON.parse(stdout);
  }

  test('and the DAG pass Ruff', async () => {
    const ruff = (...args: string[]) =>
      succeed(path.join(bin, 'ruff'), [...args, '--no-cache'], { cwd: PYTHON_EXAMPLES });

    expect(await ruff('check')).toMatch(/passed/);
    expect(await ruff('format', '--check')).toMatch(/2 files already formatted/);
  });

  test('reports a stuck load, then retries it and loads the files that came since', async () => {
    const { target, written, mend } = await tables.prepareStuck();

    const stuck = await script(target.table, target).ended;
    const more = await tables.write(target.source, { 'a/0': { rows: [400, 450] } });
    await mend();
    const retried = await resultOf(script(target.table, target));
    const repeats = await Promise.all(
      [1, 2].map((n) => resultOf(script(target.table + n, target))),
    );

    expect(stuck).toMatchObject({ code: 3, stderr: expect.stringMatching(/Stuck: .*quota/) });
    expect(retried.outcome).toBe('loaded');
    expect(repeats.map(({ outcome }) => outcome)).toEqual(['already-loaded', 'already-loaded']);
    await tables.expectHolds(target.table, addDigests(written, more));
  });

  test('attaches to the load of one that was killed', { tags: 'long' }, async () => {
    const { target, written } = await tables.prepareAligned();
    const release = gate();
    loads.before('tryAtomicRegionLoad', () => release.opened);
    const first = script(target.table, target);
    const [, runId] = await first.printed(/Started \S+, run (\S+)\n[^]*% loading/);

    first.child.kill('SIGKILL');
    const second = script(target.table, target);
    await second.printed(new RegExp(`Attached to \\S+, run ${runId}`));
    release.open();

    expect(await resultOf(second)).toMatchObject({ outcome: 'loaded', totals: { files: 8 } });
    await tables.expectHolds(target.table, written);
  });

  test('gives the code of a failure, and leaves a pause', { tags: 'long' }, async () => {
    const { target } = await tables.prepareStuck();
    const { id } = await loads.untilStuck(target);
    await loads.client.pause(id);

    const failed = await script(target.table, { ...target, table: 'no_such_table' }).ended;
    const paused = await script(id, target).ended;

    expect(failed).toMatchObject({ code: 1, stderr: expect.stringContaining('ChecksFailed: ') });
    expect(paused).toMatchObject({ code: 3, stderr: expect.stringContaining('Paused: ') });
  });
});

describe('the parent workflow', () => {
  const cwd = path.join(ROOT, 'docs', 'examples', 'parent-workflow');
  const tool = (name: string) => path.join(ROOT, 'node_modules', '.bin', name);

  async function run({ source, table }: Target) {
    const env = {
      ...tables.sandbox.env,
      TEMPORAL_ADDRESS: temporalAddress(),
      WEBHDFS_URL: `http://127.0.0.1:${tables.sandbox.ports.namenodeHttp}`,
    };
    const args = ['main.ts', '2030-01-31', source, table];
    return JSON.parse(await succeed(tool('tsx'), args, { cwd, env }));
  }

  test('produces a file and imports it as a child', async () => {
    const target = tables.name();

    const { outcome, imported } = await run(target);

    const cells = await tables.java.storedCells(target.table);
    expect(outcome).toBe('loaded');
    expect(cells).toHaveLength(24);
    expect(cells).toContain(`2030-01-31T23/d:celsius/${imported.timestamp}/Put=21.5`);
  });

  test('is well typed, and loads nothing when run again', { tags: 'long' }, async () => {
    const target = tables.name();
    await succeed(tool('tsc'), [], { cwd });
    await run(target);

    expect(await run(target)).toMatchObject({ outcome: 'already-loaded' });
    expect(await tables.java.storedCells(target.table)).toHaveLength(24);
  });
});
