import { EventEmitter, once } from 'node:events';
import { createInterface } from 'node:readline';
import { type Running, startCommand } from '../support/command';

const WORKERS = 2;

/** The worker processes. Their debug logs tell what a load is doing, and on which of them. */
export class Fleet {
  private readonly workers: Running[] = [];
  private readonly lines = new EventEmitter();

  constructor(
    private readonly env: NodeJS.ProcessEnv,
    private readonly args: string[] = [],
  ) {}

  /** Starts those that are not running. */
  async revive(): Promise<void> {
    for (let index = 0; index < WORKERS; index++) {
      const { exitCode, signalCode } = this.workers[index]?.child ?? {};
      if (exitCode === null && signalCode === null) continue;
      const worker = startCommand(['worker', '--log-level', 'debug', ...this.args], {
        env: this.env,
      });
      this.workers[index] = worker;
      createInterface(worker.child.stderr!).on('line', (line) =>
        this.lines.emit('line', line, worker),
      );
      await worker.printed(/Ready for loads/);
    }
  }

  onLine(listener: (line: string) => void): void {
    this.lines.on('line', listener);
  }

  /** The next worker to log a match. */
  async nextToLog(pattern: RegExp, signal?: AbortSignal): Promise<Running> {
    const found = new EventEmitter();
    const look = (line: string, worker: Running) => pattern.test(line) && found.emit('it', worker);
    this.lines.on('line', look);
    const [worker] = await once(found, 'it', { signal }).finally(() =>
      this.lines.off('line', look),
    );
    return worker;
  }

  async stop(): Promise<void> {
    for (const { child } of this.workers) child.kill('SIGKILL');
    await Promise.all(this.workers.map(({ ended }) => ended));
  }
}
