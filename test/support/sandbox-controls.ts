import { BulkLoadError } from '../../lib/errors';
import { Sandbox as PlainSandbox } from '../../sandbox';
import { admin, type Daemon } from '../../sandbox/daemons';
import { dataNodeAddress, type DataNode } from '../../sandbox/datanodes';
import { kadmin, keytabOf, principalOf } from '../../sandbox/kerberos-realm';
import { SandboxProcess } from '../../sandbox/sandbox-process';
import { Startup } from '../../sandbox/startup';

/** A sandbox with the controls that only tests and benchmarks need. */
export class Sandbox extends PlainSandbox {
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
