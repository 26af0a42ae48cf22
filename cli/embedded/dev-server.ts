import { spawn, type ChildProcess } from 'node:child_process';
import type { Server } from 'node:net';
import { setTimeout as sleep } from 'node:timers/promises';
import { LOOPBACK } from '../../lib/loopback-ports';
import { configureNamespace } from './namespace';
import type { Endpoints } from './protocol';
import { serverArguments } from './server-arguments';
import { choosePorts, markDatabaseCreated, prepareFiles, type ServerPorts } from './server-files';

const READY_TIMEOUT_MS = 60_000;
const POLL_MS = 10;

/**
 * Runs its arguments beside a watchdog, which kills their process group when descriptor 3 closes.
 * That happens however the keeper ends, so the server is never left behind.
 */
const WITH_WATCHDOG = '{ read -r _ <&3; kill -s KILL 0; } & exec "$@"';

/** The keeper's `temporal server start-dev`, on the files in the working directory. */
export class DevServer {
  /** Resolves to how the process ended. */
  readonly ended: Promise<string>;
  private outcome: string | undefined;

  private constructor(
    private readonly child: ChildProcess,
    private readonly ports: ServerPorts,
  ) {
    this.ended = new Promise((resolve) => {
      child.once('error', (error) => resolve((this.outcome = error.message)));
      child.once('exit', (code, signal) => resolve((this.outcome = signal ?? `status ${code}`)));
    });
  }

  /** The server inherits `lock`, so no other can start on its database until it is quite gone. */
  static async start(binary: string, lock: Server): Promise<DevServer> {
    const { isNewDatabase } = prepareFiles();
    const ports = await choosePorts();
    const args = serverArguments(ports, isNewDatabase);
    // Node has no public way to hand a listening socket to a program that is not Node.
    const lockFd = (lock as unknown as { _handle: { fd: number } })._handle.fd;
    const child = spawn('/bin/sh', ['-c', WITH_WATCHDOG, 'sh', binary, ...args], {
      detached: true,
      stdio: ['ignore', 'inherit', 'inherit', 'pipe', lockFd],
    });
    return new DevServer(child, ports);
  }

  /** The server serves about a second before it prints that it does, so it is asked instead. */
  async ready(): Promise<Endpoints> {
    const deadline = AbortSignal.timeout(READY_TIMEOUT_MS);
    while (!(await configureNamespace(this.ports.http, deadline))) {
      if (this.outcome) throw new Error(`the server ended with ${this.outcome} while starting`);
      if (deadline.aborted) throw new Error(`the server was not ready in ${READY_TIMEOUT_MS} ms`);
      await sleep(POLL_MS);
    }
    markDatabaseCreated();
    const { grpc, ui } = this.ports;
    return { address: `${LOOPBACK}:${grpc}`, uiUrl: `http://${LOOPBACK}:${ui}` };
  }

  /** Whatever the server acknowledged is in SQLite, and a graceful stop would only add a second. */
  async stop(): Promise<void> {
    this.child.kill('SIGKILL');
    await this.ended;
  }
}
