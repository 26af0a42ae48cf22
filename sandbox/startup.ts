import { existsSync } from 'node:fs';
import { cp } from 'node:fs/promises';
import path from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { admin, type Daemon, daemonsOf, formatNameNode, type Program, programOf } from './daemons';
import { DATANODES } from './datanodes';
import { type Layout, USERS } from './layout';
import { SandboxProcess } from './sandbox-process';
import { waitsOf } from './waits';

/** One attempt to bring daemons up. If it fails, whatever it started is killed. */
export class Startup {
  private readonly started: SandboxProcess[] = [];

  constructor(
    private readonly layout: Layout,
    private readonly log?: (line: string) => void,
  ) {}

  async all(): Promise<void> {
    const { mode } = this.layout;
    await this.undoingOnFailure(async () => {
      await this.ensure(['kdc']);
      if (!mode.standalone) await this.startHdfs();
      await this.ensure(['httpfs', 'master', 'regionserver1', 'regionserver2']);
      await this.ensure(['master2']);
      await this.awaitFirstReports();
      if (mode.secure && this.hasStarted('master')) await this.run(admin('grant', USERS.client));
    });
  }

  async one(daemon: Daemon): Promise<void> {
    await this.undoingOnFailure(() => this.ensure([daemon]));
    await this.awaitFirstReports();
  }

  /** Runs a program that ends when its work is done. */
  async run(program: Program): Promise<void> {
    const errand = new SandboxProcess(this.layout, program);
    await this.ensureRunning([errand]);
    await errand.waitUntilGone();
  }

  private async startHdfs(): Promise<void> {
    const { layout } = this;
    await this.formatOnce();
    await this.ensure([
      'zookeeper',
      'zookeeper2',
      'zookeeper3',
      'namenode',
      'namenode2',
      ...DATANODES,
    ]);
    // HBase is started only after this errand, so its first log shows that the errand was done.
    const { logFile } = new SandboxProcess(layout, programOf('master', layout));
    if (this.hasStarted('namenode') || !existsSync(logFile)) {
      await this.run(admin('prepare', USERS.hbase, USERS.client, USERS.guest));
    }
  }

  /** The Master gives a RegionServer no regions before its first report, which neither logs. */
  private async awaitFirstReports(): Promise<void> {
    const { reportIntervalMs } = waitsOf(this.layout.mode);
    if (this.hasStarted('regionserver')) await sleep(2 * reportIntervalMs);
  }

  private hasStarted(kind: string): boolean {
    return this.started.some(({ name }) => name.startsWith(kind));
  }

  private async undoingOnFailure(work: () => Promise<void>): Promise<void> {
    try {
      await work();
    } catch (error) {
      await Promise.all(this.started.map((child) => child.kill()));
      throw error;
    }
  }

  private async formatOnce(): Promise<void> {
    const { dataDir, mode } = this.layout;
    const first = path.join(dataDir, 'namenode');
    const last = mode.ha ? path.join(dataDir, 'namenode2') : first;
    // Formatting writes this file last.
    if (existsSync(path.join(last, 'current', 'seen_txid'))) return;
    await this.run(formatNameNode(mode));
    if (mode.ha) await cp(first, last, { recursive: true });
  }

  /** Those of the daemons that the mode has. */
  private ensure(daemons: Daemon[]): Promise<void> {
    const { layout } = this;
    const wanted = daemonsOf(layout.mode).filter((daemon) => daemons.includes(daemon));
    return this.ensureRunning(wanted.map((d) => new SandboxProcess(layout, programOf(d, layout))));
  }

  private async ensureRunning(processes: SandboxProcess[]): Promise<void> {
    for (const child of processes) {
      // A running daemon may have been left frozen.
      if (await child.signal('SIGCONT')) continue;
      this.log?.(`Starting ${child.name}`);
      await child.start();
      this.started.push(child);
    }
    const waiting = new AbortController();
    try {
      await Promise.all(processes.map((child) => child.waitUntilReady(waiting.signal)));
    } finally {
      waiting.abort();
    }
  }
}
