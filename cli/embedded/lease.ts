import { spawn } from 'node:child_process';
import { closeSync, openSync } from 'node:fs';
import type { Socket } from 'node:net';
import path from 'node:path';
import { Deadline } from '../../lib/deadline';
import { BulkLoadError } from '../../lib/errors';
import { connectToHolder } from '../../lib/socket-lock';
import { temporalBinary } from './binary';
import { FIRST_LEASE_FD, LOG_FILE, type Endpoints, type Greeting } from './protocol';

/** Longer than a keeper waits for its server, so that the keeper's own reason comes first. */
const GREETING_TIMEOUT_MS = 90_000;
const RELEASE_TIMEOUT_MS = 10_000;
/** An attempt fails when it meets a keeper that is leaving, or starts one that loses the lock. */
const MAX_ATTEMPTS = 20;

/** One connection to a keeper. The server runs at least until it closes. */
export interface Lease extends Endpoints {
  /** Resolves when the connection closes, on release or because the keeper is gone. */
  ended: Promise<void>;
  release(): Promise<void>;
}

export async function takeLease(dir: string): Promise<Lease> {
  for (let attempt = 0; attempt < MAX_ATTEMPTS; attempt++) {
    const socket = (await connectToHolder(dir)) ?? startKeeper(dir, await temporalBinary());
    const ended = new Promise<void>((resolve) => socket.once('close', () => resolve()));
    const greeting = await readGreeting(socket);
    if (!greeting) continue;
    if ('failure' in greeting) {
      socket.destroy();
      throw unavailable(dir, greeting.failure);
    }
    socket.unref();
    return { ...greeting, ended, release: () => release(socket, ended) };
  }
  throw unavailable(dir, `its keeper process ended ${MAX_ATTEMPTS} times without answering`);
}

/** The keeper is born holding this command's lease, so it cannot outlive a command killed early. */
function startKeeper(dir: string, binary: string): Socket {
  const logFd = openSync(path.join(dir, LOG_FILE), 'a', 0o600);
  try {
    const keeper = spawn(process.execPath, [path.join(__dirname, 'keeper.js'), binary], {
      cwd: dir,
      // Options such as --inspect or a relative --require are meant for the command alone.
      env: { ...process.env, NODE_OPTIONS: undefined },
      detached: true,
      stdio: ['ignore', logFd, logFd, 'pipe'],
    });
    const socket = keeper.stdio[FIRST_LEASE_FD] as Socket;
    keeper.on('error', () => socket.destroy()).unref();
    // A reset is the keeper ending, which shows as the socket closing.
    return socket.on('error', () => {});
  } finally {
    closeSync(logFd);
  }
}

/** Resolves to undefined if the connection closes first. */
function readGreeting(socket: Socket): Promise<Greeting | undefined> {
  return new Promise((resolve) => {
    const failure = `its keeper process did not answer in ${GREETING_TIMEOUT_MS} ms`;
    const deadline = new Deadline(GREETING_TIMEOUT_MS, () => resolve({ failure }));
    const finish = (greeting?: Greeting): void => {
      deadline.cancel();
      resolve(greeting);
    };
    if (socket.destroyed) finish();
    let line = '';
    socket.once('close', () => finish());
    socket.setEncoding('utf8').on('data', (chunk: string) => {
      line += chunk;
      if (line.endsWith('\n')) finish(JSON.parse(line) as Greeting);
    });
  });
}

async function release(socket: Socket, ended: Promise<void>): Promise<void> {
  const timer = setTimeout(() => socket.destroy(), RELEASE_TIMEOUT_MS);
  socket.end();
  await ended;
  clearTimeout(timer);
}

function unavailable(dir: string, reason: string): BulkLoadError {
  return new BulkLoadError('Unavailable', {
    subject: 'embedded Temporal',
    reason,
    remedy: `Read ${path.join(dir, LOG_FILE)}. Deleting that directory loses only the history of loads.`,
  });
}
