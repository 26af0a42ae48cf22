// A program: runs the Temporal server given as its argument, on the state in its working
// directory, for as long as any command holds a lease. It is detached from those commands, so that
// killing one cannot take the server from the others. Every command waits for it to load, so it
// imports little.
import { createServer, Socket } from 'node:net';
import { messageOf } from '../../lib/errors';
import { tryLock } from '../../lib/socket-lock';
import { DevServer } from './dev-server';
import { FIRST_LEASE_FD, type Greeting } from './protocol';

class Keeper {
  private readonly leases = new Set<Socket>();
  private readonly lock = createServer({ allowHalfOpen: true }, (lease) => this.admit(lease));
  private server: DevServer | undefined;
  private greeting: Greeting | undefined;
  private leaving = false;

  async run(binary: string): Promise<void> {
    this.admit(new Socket({ fd: FIRST_LEASE_FD, allowHalfOpen: true }));
    try {
      if (!(await tryLock('.', this.lock))) return;
      this.server = await DevServer.start(binary, this.lock);
      this.announce(await this.server.ready());
      // If the server dies, the commands see their leases end and start a new keeper.
      await this.server.ended;
    } catch (error) {
      this.announce({ failure: messageOf(error) });
    } finally {
      await this.leave();
    }
  }

  private admit(lease: Socket): void {
    this.leases.add(lease);
    const drop = (): void => this.drop(lease);
    lease.on('end', drop).on('error', drop).resume();
    this.greet(lease);
  }

  private drop(lease: Socket): void {
    this.leases.delete(lease);
    // The last lease stays open until this process ends, which tells its command that all is gone.
    if (this.leases.size === 0) void this.leave();
    else lease.destroy();
  }

  private announce(greeting: Greeting): void {
    this.greeting = greeting;
    for (const lease of this.leases) this.greet(lease);
  }

  private greet(lease: Socket): void {
    if (this.greeting && !this.leaving) lease.write(`${JSON.stringify(this.greeting)}\n`);
  }

  private async leave(): Promise<never> {
    this.leaving = true;
    await this.server?.stop();
    process.exit();
  }
}

process.umask(0o077);
void new Keeper().run(process.argv[2]!);
