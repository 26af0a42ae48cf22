import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import path from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { Client, Connection } from '@temporalio/client';
import { temporalBinary } from '../../cli/embedded/binary';
import { LOOPBACK, pickPorts } from '../../lib/loopback-ports';
import { type Running, start } from './command';

/** A Temporal server on a database file, which can be killed and started again on its port. */
export class TemporalServer {
  readonly address: string;
  readonly client: Client;
  private process: Running | undefined;

  private constructor(
    private readonly dir: string,
    private readonly port: number,
    private readonly settings: string[],
  ) {
    this.address = `${LOOPBACK}:${port}`;
    const channelArgs = { 'grpc.max_reconnect_backoff_ms': 500 };
    this.client = new Client({
      connection: Connection.lazy({ address: this.address, channelArgs }),
    });
  }

  /** @param settings dynamic configuration, as `key=value` */
  static async start(...settings: string[]): Promise<TemporalServer> {
    const { port } = await pickPorts(['port']);
    const server = new TemporalServer(
      await mkdtemp(path.join(tmpdir(), 'temporal-')),
      port,
      settings,
    );
    await server.restart();
    return server;
  }

  async kill(): Promise<void> {
    this.process?.child.kill('SIGKILL');
    await this.process?.ended;
  }

  async restart(): Promise<void> {
    await this.kill();
    this.process = start(await temporalBinary(), [
      ...['server', 'start-dev', '--headless', `--ip=${LOOPBACK}`, `--port=${this.port}`],
      `--db-filename=${path.join(this.dir, 'temporal.db')}`,
      '--sqlite-pragma=journal_mode=WAL',
      '--sqlite-pragma=synchronous=NORMAL',
      '--dynamic-config-value=frontend.enableServerVersionCheck=false',
      ...this.settings.map((setting) => `--dynamic-config-value=${setting}`),
      '--log-level=never',
    ]);
    await this.process.printed(/Server: /);
    const describe = () => this.client.workflowService.describeNamespace({ namespace: 'default' });
    while (!(await describe().catch(() => undefined))) await sleep(100);
  }

  async stop(): Promise<void> {
    await Promise.all([this.kill(), this.client.connection.close()]);
    await rm(this.dir, { recursive: true });
  }
}
