import { mkdtemp } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import path from 'node:path';
import { TestWorkflowEnvironment } from '@temporalio/testing';
import { DefaultLogger, Runtime } from '@temporalio/worker';
import { temporalBinary } from '../../cli/embedded/binary';
import { type Mode } from '../../sandbox';
import { Sandbox } from './sandbox-controls';

export interface Servers {
  sandbox: Sandbox;
  temporalAddress: string;
  stop(): Promise<void>;
}

/** One named by HBASE_BULKLOAD_TEST_SANDBOX is left running, and so are the named ones beside it. */
export async function startSandbox(
  mode: Mode = {},
  name?: string,
): Promise<Pick<Servers, 'sandbox' | 'stop'>> {
  const { HBASE_BULKLOAD_TEST_SANDBOX: kept, HBASE_BULKLOAD_TEST_HBASE: hbase } = process.env;
  const dir = kept
    ? kept + (name ? `-${name}` : '')
    : await mkdtemp(path.join(tmpdir(), 'hbase-sandbox-'));
  const sandbox = await Sandbox.up(dir, { log, mode: { ...mode, hbase } });
  return { sandbox, stop: async () => (kept ? undefined : sandbox.down()) };
}

/** A sandbox and a Temporal server. */
export async function startServers(mode?: Mode, name?: string): Promise<Servers> {
  const { sandbox, stop: stopSandbox } = await startSandbox(mode, name);
  try {
    const temporal = await startTemporal();
    const stop = async () => void (await Promise.all([temporal.teardown(), stopSandbox()]));
    return { sandbox, temporalAddress: temporal.address, stop };
  } catch (error) {
    await stopSandbox();
    throw error;
  }
}

let isInstalled = false;

/** The SDK's runtime can be set up once in a process, before anything uses it. */
export function installRuntime(): void {
  if (!isInstalled) Runtime.install({ logger: new DefaultLogger('ERROR') });
  isInstalled = true;
}

async function startTemporal(): Promise<TestWorkflowEnvironment> {
  installRuntime();
  return TestWorkflowEnvironment.createLocal({
    server: {
      executable: { type: 'existing-path', path: await temporalBinary() },
      ip: '127.0.0.1',
      log: { format: 'pretty', level: 'never' },
      // Otherwise the server reports to its maker over the internet.
      extraArgs: ['--dynamic-config-value', 'frontend.enableServerVersionCheck=false'],
    },
  });
}

function log(line: string): void {
  console.error(line);
}
