import { type ChildProcess, execFile, spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync } from 'node:fs';
import { mkdir, mkdtemp, readdir, readFile, rm, stat, symlink, writeFile } from 'node:fs/promises';
import { createServer } from 'node:net';
import { tmpdir } from 'node:os';
import path from 'node:path';
import { createInterface } from 'node:readline';
import { promisify } from 'node:util';
import { Client, Connection } from '@temporalio/client';
import { afterEach, beforeAll, beforeEach, describe, expect, it, onTestFinished, vi } from 'vitest';
import { temporalBinary } from '../../cli/embedded/binary';
import { listenersOf, processesIn } from '../support/processes';

const BUILT = path.join(__dirname, '../../dist/cli/embedded');
const EVENTUALLY = { timeout: 30_000, interval: 100 };

/** A command that prints what it acquired, and releases it when its input closes. */
const COMMAND = `
  require(${JSON.stringify(BUILT)}).acquireEmbeddedTemporal().then(
    (temporal) => {
      console.log(JSON.stringify(temporal));
      process.stdin.on('end', temporal.release).resume();
    },
    ({ code, message }) => console.log(JSON.stringify({ code, message })),
  );`;

interface Command {
  child: ChildProcess;
  address: string;
  namespace: string;
  uiUrl: string;
  release(): Promise<unknown>;
}

let binary: string;
let scratch: string;
let home: string;
let children: ChildProcess[];

const serverDir = () => path.join(home, 'temporal');
const servers = () => processesIn(serverDir(), 'temporal');
const keepers = () => processesIn(serverDir(), 'node');
const expectNothingLeft = () => expect.poll(() => processesIn(serverDir()), EVENTUALLY).toEqual([]);

function launch(): ChildProcess {
  const env = { HBASE_BULKLOAD_HOME: home, PATH: path.join(scratch, 'bin') };
  const child = spawn(process.execPath, ['-e', COMMAND], { env, detached: true });
  children.push(child);
  return child;
}

async function command(): Promise<Command> {
  const child = launch();
  const exited = once(child, 'close');
  const [line] = await once(createInterface({ input: child.stdout! }), 'line');
  return { ...JSON.parse(line), child, release: () => (child.stdin!.end(), exited) };
}

async function clientOf({ address, namespace }: Command): Promise<Client> {
  const connection = await Connection.connect({ address });
  onTestFinished(() => connection.close());
  return new Client({ connection, namespace });
}

async function startWorkflow(holder: Command, workflowId: string): Promise<void> {
  await (await clientOf(holder)).workflow.start('idle', { taskQueue: 'unserved', workflowId });
}

async function statusOf(client: Client, workflowId: string): Promise<string> {
  return (await client.workflow.getHandle(workflowId).describe()).status.name;
}

async function putOnPath(name: string, script: string): Promise<void> {
  const file = path.join(scratch, 'bin', name);
  await rm(file, { force: true });
  await writeFile(file, `#!/bin/sh\nPATH=/usr/bin:/bin\n${script}\n`, { mode: 0o755 });
}

beforeAll(async () => {
  binary = await temporalBinary();
}, 900_000);

beforeEach(async () => {
  scratch = await mkdtemp(path.join(tmpdir(), 'embedded-'));
  home = path.join(scratch, 'home');
  children = [];
  await mkdir(path.join(scratch, 'bin'));
  await symlink(binary, path.join(scratch, 'bin', 'temporal'));
});

afterEach(async () => {
  for (const child of children) child.kill('SIGKILL');
  if (existsSync(serverDir())) await expectNothingLeft();
  await rm(scratch, { recursive: true });
}, 60_000);

describe('the embedded server', () => {
  it('serves its UI on loopback, keeps history for weeks and keeps its state private', async () => {
    const holder = await command();
    const client = await clientOf(holder);
    const { config } = await client.workflowService.describeNamespace({ namespace: 'default' });
    const listeners = listenersOf(servers()[0]!);

    expect(Number(config?.workflowExecutionRetentionTtl?.seconds)).toBe(30 * 24 * 60 * 60);
    const uiStatus = async () => (await fetch(`${holder.uiUrl}/api/v1/namespaces`)).status;
    await expect.poll(uiStatus, EVENTUALLY).toBe(200);
    expect(listeners).toContain(holder.address);
    expect(listeners.filter((address) => !address.startsWith('127.0.0.1:'))).toEqual([]);
    expect((await stat(serverDir())).mode & 0o777).toBe(0o700);
  });

  it('is shared by commands that start at once, and gone when the last has released it', async () => {
    const [last, ...others] = await Promise.all([command(), command(), command(), command()]);
    const running = servers();
    expect(running).toHaveLength(1);
    expect(others.map((other) => other.address)).toEqual(Array(3).fill(last.address));

    await Promise.all(others.map((other) => other.release()));
    await startWorkflow(last, 'still-served');
    expect(servers()).toEqual(running);

    await last.release();
    expect(servers()).toEqual([]);
  });

  it('keeps workflows and its address from one command to the next', async () => {
    const first = await command();
    await startWorkflow(first, 'kept');
    await first.release();

    const second = await command();
    expect(second.uiUrl).toBe(first.uiUrl);
    expect(await statusOf(await clientOf(second), 'kept')).toBe('RUNNING');
  });

  it('moves when one of its ports has been taken', async () => {
    const first = await command();
    await startWorkflow(first, 'kept');
    await first.release();
    const squatter = createServer().listen(Number(first.address.split(':')[1]), '127.0.0.1');
    onTestFinished(() => void squatter.close());

    const second = await command();
    expect(second.address).not.toBe(first.address);
    expect(await statusOf(await clientOf(second), 'kept')).toBe('RUNNING');
  });

  it('serves a command that arrives as the last one leaves', async () => {
    let leaving = await command();
    for (const delayMs of [0, 20, 40, 60, 80, 120]) {
      setTimeout(leaving.release, delayMs);
      leaving = await command();
      await startWorkflow(leaving, `after-${delayMs}`);
      expect(servers()).toHaveLength(1);
    }
  });

  it('works in a directory whose path is odd and too long for a socket', async () => {
    home = path.join(scratch, 'é ?#%20', 'long'.repeat(40));
    const [first, second] = await Promise.all([command(), command()]);
    await startWorkflow(first, 'shared');
    expect(await statusOf(await clientOf(second), 'shared')).toBe('RUNNING');
  });

  it('replaces a database whose creation was interrupted', async () => {
    await putOnPath('temporal', 'echo half-made > temporal.sqlite; exit 1');
    await command();
    await putOnPath('temporal', `exec '${binary}' "$@"`);

    const holder = await command();
    await startWorkflow(holder, 'new');
    expect(await statusOf(await clientOf(holder), 'new')).toBe('RUNNING');
  });

  it('names its log when it cannot start', async () => {
    await putOnPath('temporal', 'echo out of order >&2; exit 7');
    const log = path.join(serverDir(), 'server.log');

    expect(await command()).toMatchObject({
      code: 'Unavailable',
      message: expect.stringContaining(`ended with status 7 while starting. Read ${log}`),
    });
    expect(await readFile(log, 'utf8')).toContain('out of order');
  });
});

describe('killing', () => {
  it.each(['SIGKILL', 'SIGINT'] as const)(
    "the starter's process group with %s spares the others, and the last leaves nothing",
    async (signal) => {
      const starter = await command();
      const other = await command();
      const running = servers();

      process.kill(-starter.child.pid!, signal);
      await once(starter.child, 'close');
      await startWorkflow(other, 'unharmed');
      expect(servers()).toEqual(running);

      process.kill(-other.child.pid!, signal);
      await expectNothingLeft();
    },
  );

  it('a command while the server is starting leaves nothing', async () => {
    await putOnPath('temporal', 'touch started; exec sleep 600');
    const child = launch();
    await expect.poll(() => existsSync(path.join(serverDir(), 'started')), EVENTUALLY).toBe(true);

    child.kill('SIGKILL');
    await expectNothingLeft();
  });

  it.each([
    ['keeper', keepers],
    ['server', servers],
  ])('the %s brings a new server to the same address', async (_name, victims) => {
    const [holder] = await Promise.all([command(), command()]);
    const client = await clientOf(holder);
    await startWorkflow(holder, 'survivor');
    const [oldServer] = servers();

    process.kill(victims()[0]!, 'SIGKILL');
    await expect.poll(servers, EVENTUALLY).not.toContain(oldServer);
    await expect.poll(() => statusOf(client, 'survivor'), EVENTUALLY).toBe('RUNNING');
    expect(servers()).toHaveLength(1);
  });

  it('the keeper and the command together leaves nothing, and the next command recovers', async () => {
    const holder = await command();
    await startWorkflow(holder, 'survivor');

    holder.child.kill('SIGSTOP');
    process.kill(keepers()[0]!, 'SIGKILL');
    holder.child.kill('SIGKILL');
    await expectNothingLeft();

    expect(await statusOf(await clientOf(await command()), 'survivor')).toBe('RUNNING');
  });
});

describe('finding the server program', () => {
  const cached = () => path.join(scratch, 'cache', 'hbase-bulkload', 'bin', 'temporal');

  beforeEach(async () => {
    await rm(path.join(scratch, 'bin', 'temporal'));
    vi.stubEnv('PATH', path.join(scratch, 'bin'));
    vi.stubEnv('XDG_CACHE_HOME', path.join(scratch, 'cache'));
    return () => vi.unstubAllEnvs();
  });

  it('prefers PATH', async () => {
    await putOnPath('temporal', '');
    expect(await temporalBinary()).toBe(path.join(scratch, 'bin', 'temporal'));
  });

  it('installs once, and wholly, even when commands race', async () => {
    await putOnPath(
      'micromamba',
      `while [ "$1" != --prefix ]; do shift; done
       mkdir -p "$2/bin"; printf '#!/bin/sh\\necho installed' > "$2/bin/temporal"
       chmod +x "$2/bin/temporal"`,
    );
    expect(await Promise.all([temporalBinary(), temporalBinary()])).toEqual([cached(), cached()]);
    expect((await promisify(execFile)(cached())).stdout).toBe('installed\n');
    expect(await readdir(path.dirname(cached()))).toEqual(['temporal']);

    await putOnPath('micromamba', 'exit 1');
    expect(await temporalBinary()).toBe(cached());
  });

  it('says what to do when installing fails', async () => {
    await putOnPath('micromamba', 'echo no such package >&2; exit 1');
    await expect(temporalBinary()).rejects.toMatchObject({
      code: 'MissingTool',
      message: expect.stringMatching(/no such package.*TEMPORAL_ADDRESS/s),
    });
    expect(await readdir(path.dirname(cached()))).toEqual([]);
  });
});
