// Starts loads on an earlier commit's command and worker, and has today's finish them.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import path from 'node:path';
import { program } from 'commander';
import { check, prepare, prepareImport, type Workload, WORKER_ARGS } from '../chaos/workload';
import { ROOT, type Running, start } from '../support/command';
import { JavaTool } from '../support/java-tool';
import { type Servers, startServers } from '../support/servers';
import { record } from './record';

function hashOf(commit: string, cwd: string): string {
  const args = ['rev-parse', '--short=7', `${commit}^{commit}`];
  return execFileSync('git', args, { cwd, encoding: 'utf8' }).trim();
}

async function build(commit: string, dir: string): Promise<void> {
  const run = (command: string, ...args: string[]) =>
    execFileSync(command, args, { cwd: dir, stdio: ['ignore', 2, 2] });
  run('git', 'clone', '--quiet', '--no-checkout', ROOT, '.');
  run('git', 'checkout', '--quiet', commit);
  run('npm', 'run', '--silent', 'build');
}

async function upgrade(earlierDir: string, { sandbox, temporalAddress }: Servers): Promise<void> {
  const env = { ...sandbox.env, TEMPORAL_ADDRESS: temporalAddress };
  const started: Running[] = [];
  const commandIn =
    (dir: string) =>
    (...args: string[]) => {
      started.push(start(process.execPath, [path.join(dir, 'dist/cli/main.js'), ...args], { env }));
      return started.at(-1)!;
    };
  const [earlier, today] = [commandIn(earlierDir), commandIn(ROOT)];
  const expectExit = async (code: number, { ended }: Running) => {
    const { stdout, stderr, ...rest } = await ended;
    assert.equal(rest.code, code, stderr);
    return JSON.parse(stdout).id as string;
  };
  const load = ({ args }: Workload, ...flags: string[]) => earlier(...args, '--json', ...flags);

  const java = new JavaTool(sandbox);
  try {
    const [parked, cancelled, running] = await Promise.all(
      [1, 2, 3].map((seed) => prepare(java, seed)),
    );
    const imported = await prepareImport(java, 4);
    const setQuotas = (names: number) =>
      Promise.all(
        [parked, cancelled].map(({ table }) =>
          java.setNameQuota(`/hbase/data/default/${table}`, names),
        ),
      );
    await setQuotas(1);
    const worker = earlier('worker', '--log-level', 'debug', ...WORKER_ARGS);
    const ids = {
      parked: await expectExit(3, load(parked)),
      cancelled: await expectExit(3, load(cancelled)),
    };
    await expectExit(0, earlier('tune', ids.parked, '--concurrency', '1', '--json'));
    await expectExit(0, earlier('pause', ids.parked, '--json'));
    await expectExit(3, earlier('resume', ids.parked, '--json'));
    await expectExit(0, earlier('cancel', ids.cancelled, '--json'));
    const importing = load(imported, '--concurrency', '1', '--max-megabytes-per-second', '0.2');
    const [, importId] = await importing.printed(/Load: +(\S+)/);
    await worker.printed(/Writing HFiles/);
    await expectExit(0, earlier('pause', importId, '--json'));
    await expectExit(3, importing);
    const waiting = load(running, '--verify', '--concurrency', '1');
    const [, runningId] = await waiting.printed(/Load: +(\S+)/);
    await worker.printed(new RegExp(`"workflowId":"${runningId}".*Loading region 2 `));
    worker.child.kill('SIGKILL');

    today('worker', ...WORKER_ARGS);
    await setQuotas(-1);
    await expectExit(0, today('retry', ids.parked, '--json'));
    await expectExit(0, today('retry', ids.cancelled, '--json'));
    await expectExit(0, today('resume', importId, '--json'));
    await expectExit(0, waiting);
    for (const workload of [parked, cancelled, running, imported]) await check(java, workload);
  } finally {
    for (const { child } of started) child.kill('SIGKILL');
    await java.close();
  }
}

program
  .name('npm run test:upgrade --')
  .argument('<commit>', 'the release to upgrade from')
  .option('--built <dir>', 'use this built checkout of the commit')
  .option('--record', 'instead of upgrading, pin the release in test/releases/')
  .action(async (commit: string, options) => {
    const scratch = await mkdtemp(path.join(tmpdir(), 'hbase-upgrade-'));
    const dir = path.resolve(options.built ?? scratch);
    const servers = await startServers();
    try {
      const release = hashOf(commit, ROOT);
      if (!options.built) await build(release, dir);
      assert.equal(hashOf('HEAD', dir), release, `${dir} is not a checkout of ${commit}`);
      if (options.record) return await record(release, dir, servers.sandbox);
      await upgrade(dir, servers);
      console.log(
        `A running, a stuck and a cancelled load and a paused import of ${commit} finished on today's worker, each exactly once.`,
      );
    } finally {
      await Promise.all([servers.stop(), rm(scratch, { recursive: true })]);
    }
  })
  .parseAsync();
