import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync } from 'node:fs';
import { mkdir, mkdtemp, readdir, rm, symlink, writeFile } from 'node:fs/promises';
import { createServer } from 'node:net';
import { tmpdir } from 'node:os';
import path from 'node:path';
import { afterAll, beforeAll, describe, expect, it, onTestFinished, vi } from 'vitest';
import { Sandbox } from '../support/sandbox-controls';
import { type Digest, JavaTool, rowKey } from '../support/java-tool';
import { listenersOf, processesIn } from '../support/processes';
import { sandbox } from '../support/sandbox';

const pidsOf = (cluster: Sandbox) =>
  Promise.all(cluster.daemons.map((daemon) => cluster.pid(daemon)));

async function scratchDir(): Promise<string> {
  const dir = await mkdtemp(path.join(tmpdir(), 'sandbox-test-'));
  onTestFinished(() => rm(dir, { recursive: true }));
  return dir;
}

describe('the shared sandbox', () => {
  it('listens on loopback only', async () => {
    const cluster = await sandbox();
    const listeners = (await pidsOf(cluster)).flatMap((pid) => listenersOf(pid!));

    const advertised = Object.values(cluster.ports).map((port) => `127.0.0.1:${port}`);
    expect(listeners).toEqual(expect.arrayContaining(advertised));
    expect(listeners.filter((address) => !address.startsWith('127.0.0.1:'))).toEqual([]);
  });

  it('has three users, of whom only HDFS is a superuser', async () => {
    const java = new JavaTool(await sandbox());
    onTestFinished(() => java.close());

    expect(await java.listRecursive('/hbase/hbase.id')).toMatchObject([{ owner: 'hbase' }]);
    await expect(java.mkdirs('/hbase/mine')).rejects.toThrow(/Permission denied: user=loader/);
    await expect(java.mkdirs('/user/loader/mine', { user: 'hbase' })).rejects.toThrow(
      /Permission denied: user=hbase/,
    );
    await java.writeFile('/user/loader/mine', '');
    await java.remove('/user/loader/mine', { user: 'hdfs' });
    expect(await java.exists('/user/loader/mine')).toBe(false);
  });
});

describe('starting', () => {
  it('refuses a directory that holds something else', async () => {
    const dir = await scratchDir();
    await mkdir(path.join(dir, 'data'));

    await expect(Sandbox.up(dir)).rejects.toMatchObject({ code: 'InvalidInput', subject: dir });
    expect(await readdir(dir)).toEqual(['data']);
    expect(await Sandbox.open(dir)).toBeUndefined();
  });

  it.for([
    [{ datanodes: 6 }, '--datanodes 6'],
    [{ datanodes: 2, standalone: true }, '--standalone'],
  ])('refuses the mode %j', async ([mode, subject]) => {
    const up = Sandbox.up(await scratchDir(), { mode });

    await expect(up).rejects.toMatchObject({ code: 'InvalidInput', subject });
  });

  it('refuses to change the number of DataNodes', async () => {
    const up = Sandbox.up((await sandbox()).dir, { mode: { datanodes: 3 } });

    await expect(up).rejects.toThrow('it holds another kind of sandbox');
  });

  it('names a missing tool', async () => {
    const dir = await scratchDir();
    onTestFinished(() => void vi.unstubAllEnvs());
    vi.stubEnv('PATH', dir);
    vi.stubEnv('XDG_CACHE_HOME', dir);
    const up = () => Sandbox.up(path.join(dir, 'sandbox'));

    await expect(up()).rejects.toMatchObject({ code: 'MissingTool', subject: 'java' });
    await symlink('/usr/bin/true', path.join(dir, 'java'));
    await expect(up()).rejects.toMatchObject({ code: 'MissingTool', subject: 'mvn' });
  });
});

// These steps build on each other, in a sandbox of their own.
describe('a sandbox whose daemons fail', { tags: 'long' }, () => {
  const table = 'survivor';
  let parent: string;
  let dir: string;
  let cluster: Sandbox;
  let java: JavaTool;
  let loaded: Digest;
  const started: string[] = [];

  beforeAll(async () => {
    parent = await mkdtemp(path.join(tmpdir(), 'sandbox-test-'));
    dir = path.join(parent, 'a é&b');
    const up = () => Sandbox.up(dir, { log: (line) => started.push(line) });
    [cluster] = await Promise.all([up(), up()]);
    java = new JavaTool(cluster);
    await java.createTable({ table, families: [{ name: 'f' }], splitKeys: [rowKey(50)] });
    loaded = await java.writeHFiles([
      { path: '/tmp/in/f/1', family: 'f', rows: { from: 0, to: 99 } },
    ]);
    expect(await java.runStockLoader('/tmp/in', table)).toBe(0);
  });

  afterAll(async () => {
    await java?.close();
    await (await Sandbox.open(dir))?.down();
    await rm(parent, { recursive: true });
  });

  it('was started once by two callers', () => {
    expect(started).toEqual(
      ['namenode-format', ...cluster.daemons.toSpliced(3, 0, 'admin')].map(
        (name) => `Starting ${name}`,
      ),
    );
  });

  it('answers nothing while frozen, and goes on when thawed', async () => {
    const url = `http://127.0.0.1:${cluster.ports.namenodeHttp}/webhdfs/v1/?op=GETFILESTATUS`;

    await cluster.freeze('namenode');
    const unanswered = fetch(url, { signal: AbortSignal.timeout(1_000) });
    await expect(unanswered).rejects.toMatchObject({ name: 'TimeoutError' });
    await cluster.thaw('namenode');

    expect((await fetch(url)).status).toBe(200);
  });

  it("recovers a killed RegionServer's regions, and restarts it on its port", async () => {
    const { server } = (await java.regions(table))[0]!;
    const victim = server.endsWith(`:${cluster.ports.regionserver1}`)
      ? 'regionserver1'
      : 'regionserver2';

    await cluster.kill(victim);
    await expect(cluster.freeze(victim)).rejects.toThrow(/not running/);
    expect(await java.digestScan(table)).toEqual(loaded);
    expect((await java.regions(table))[0]?.server).not.toBe(server);

    await cluster.restart(victim);
    await java.moveRegion(table, rowKey(0));
    expect((await java.regions(table))[0]?.server).toBe(server);
  });

  it('starts only the dead daemons when brought up again', async () => {
    const before = await pidsOf(cluster);
    await cluster.kill('master');

    await Sandbox.up(dir);

    const after = await pidsOf(cluster);
    expect(cluster.daemons.filter((_, i) => after[i] !== before[i])).toEqual(['master']);
    expect(await java.tableExists(table)).toBe(true);
  });

  it('names the log of a daemon that dies in starting, and leaves nothing running', async () => {
    await Promise.all(cluster.daemons.map((daemon) => cluster.kill(daemon)));
    const squatter = createServer().listen(cluster.ports.zookeeper, '127.0.0.1');
    onTestFinished(() => void squatter.close());

    await expect(Sandbox.up(dir)).rejects.toThrow(cluster.logFile('zookeeper'));
    expect(processesIn(path.join(dir, 'data'))).toEqual([]);
  });

  it('comes back with its data after every daemon was killed', async () => {
    await java.close();
    await Sandbox.up(dir);
    expect(await java.digestScan(table)).toEqual(loaded);
  });

  it("goes down without a trace, sparing a process that has a dead daemon's ID", async () => {
    const pids = await pidsOf(cluster);
    const bystander = spawn('cat');
    await cluster.kill('master');
    const record = JSON.stringify({ pid: bystander.pid, logOffset: 0 });
    await writeFile(path.join(dir, 'run', 'master.json'), record);

    await cluster.down();

    expect(existsSync(dir)).toBe(false);
    expect(pids.flatMap((pid) => listenersOf(pid!))).toEqual([]);
    bystander.stdin.end();
    expect(await once(bystander, 'exit')).toEqual([0, null]);
  });
});
