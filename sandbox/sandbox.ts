import path from 'node:path';
import { BulkLoadError, invalidInput } from '../lib/errors';
import { resolveClassPath } from './class-path';
import { admin, type Daemon, daemonsOf, formatNameNode } from './daemons';
import { type DataNode, dataNodeAddress, dataNodesOf } from './datanodes';
import { readLayout, removeDirectory, withDirectory } from './directory';
import { kadmin, keytabOf, principalOf, realmEnv } from './kerberos-realm';
import { type Layout, USERS } from './layout';
import { checkMode, describeMode, type Mode } from './mode';
import type { Ports } from './ports';
import { SandboxProcess } from './sandbox-process';
import { Startup } from './startup';
import { requireJava } from './tools';

interface SandboxOptions {
  /** @default that of the sandbox in the directory, else a plain one */
  mode?: Mode;
  /** Receives a line of progress for each slow step. */
  log?: (line: string) => void;
}

/** Real ZooKeeper, HDFS and HBase on loopback ports. The daemons outlive this process. */
export class Sandbox {
  readonly dir: string;
  /** Holds the site XML files. */
  readonly confDir: string;
  /** The user that clients act as. It has a home directory on HDFS and no special rights. */
  readonly user: string = USERS.client;
  /** The variables that point a client at this cluster. */
  readonly env: Readonly<Record<string, string>>;
  readonly ports: Ports;
  readonly mode: Mode;
  readonly daemons: Daemon[];
  readonly dataNodes: DataNode[];

  private constructor(private readonly layout: Layout) {
    this.dir = layout.dir;
    this.confDir = layout.confDir;
    this.ports = layout.ports;
    this.mode = layout.mode;
    this.daemons = daemonsOf(layout.mode);
    this.dataNodes = dataNodesOf(layout.mode);
    this.env = {
      HBASE_CONF_DIR: this.confDir,
      HADOOP_CONF_DIR: this.confDir,
      ...(layout.mode.secure
        ? {
            KRB5_CONFIG: realmEnv(layout).KRB5_CONFIG,
            // The library fills this cache from the keytab, so there is no need for kinit.
            KRB5CCNAME: `FILE:${path.join(layout.runDir, 'tickets')}`,
            KRB5_CLIENT_KTNAME: keytabOf(layout, this.user),
          }
        : { HADOOP_USER_NAME: this.user }),
    };
  }

  /** Creates a sandbox in `dir`, or revives the one there, and waits until it is ready. */
  static async up(dir: string, { log, mode }: SandboxOptions = {}): Promise<Sandbox> {
    const existing = (await readLayout(path.resolve(dir)))?.mode;
    const wanted = mode ?? existing ?? {};
    checkMode(wanted);
    if (existing && describeMode(existing) !== describeMode(wanted)) {
      throw invalidInput(
        dir,
        `it holds another kind of sandbox (${describeMode(existing)})`,
        'Remove that one with hbase-bulkload sandbox down, or name another directory.',
      );
    }
    await requireJava();
    await resolveClassPath(log);
    await resolveClassPath(log, wanted.hbase);
    const start = (layout: Layout): Promise<void> => new Startup(layout, log).all();
    return new Sandbox(await withDirectory(path.resolve(dir), wanted, start));
  }

  /** The sandbox in `dir`, whether or not its daemons are running. */
  static async open(dir: string): Promise<Sandbox | undefined> {
    const layout = await readLayout(path.resolve(dir));
    return layout && new Sandbox(layout);
  }

  /** Stops every daemon and removes the sandbox's data, settings and logs. */
  async down(): Promise<void> {
    const programs = [formatNameNode(this.mode), admin(), ...this.daemons];
    await Promise.all(programs.map((program) => new SandboxProcess(this.layout, program).kill()));
    await removeDirectory(this.layout);
  }

  /** Ends a daemon as a crash would, and waits until it is gone. */
  kill(daemon: Daemon): Promise<void> {
    return this.processOf(daemon).kill();
  }

  /** Suspends a daemon: its connections stay open and it answers nothing. */
  freeze(daemon: Daemon): Promise<void> {
    return this.signal(daemon, 'SIGSTOP');
  }

  /** Lets a frozen daemon go on. An HBase daemon whose ZooKeeper session has expired then ends. */
  thaw(daemon: Daemon): Promise<void> {
    return this.signal(daemon, 'SIGCONT');
  }

  /** Kills a daemon if it is running, starts it on the same ports and waits until it is ready. */
  async restart(daemon: Daemon): Promise<void> {
    await this.kill(daemon);
    await new Startup(this.layout).one(daemon);
  }

  /** Makes this NameNode the active one, and the other a standby if it is running. */
  activate(nameNode: 'namenode' | 'namenode2'): Promise<void> {
    return new Startup(this.layout).run(admin('activate', nameNode));
  }

  /** Makes a standby NameNode an observer, which answers reads. */
  observe(nameNode: 'namenode' | 'namenode2'): Promise<void> {
    return new Startup(this.layout).run(admin('observe', nameNode));
  }

  /** A user's principal and keytab in a secure sandbox. */
  loginOf(user: string): { principal: string; keytab: string } {
    return { principal: principalOf(user), keytab: keytabOf(this.layout, user) };
  }

  /** Runs one command of `kadmin` on a secure sandbox's realm. */
  kadmin(...command: string[]): Promise<void> {
    return kadmin(this.layout, ...command);
  }

  /** The daemon's process ID, or undefined if it is not running. */
  pid(daemon: Daemon): Promise<number | undefined> {
    return this.processOf(daemon).pid();
  }

  /** The IP address that a DataNode listens on, and that the NameNode knows it by. */
  addressOf(dataNode: DataNode): string {
    return dataNodeAddress(dataNode, this.mode);
  }

  logFile(daemon: Daemon): string {
    return this.processOf(daemon).logFile;
  }

  private async signal(daemon: Daemon, signal: NodeJS.Signals): Promise<void> {
    if (await this.processOf(daemon).signal(signal)) return;
    throw new BulkLoadError('Unavailable', {
      subject: `sandbox ${daemon}`,
      reason: 'it is not running',
      remedy: `Restart it. Its log is ${this.logFile(daemon)}.`,
    });
  }

  private processOf(daemon: Daemon): SandboxProcess {
    return new SandboxProcess(this.layout, daemon);
  }
}
