import { once } from 'node:events';
import { createServer } from 'node:http';
import { invalidInput, messageOf, type BulkLoadError } from '../lib/errors';

export interface Health {
  state: 'starting' | 'running' | 'stopping';
  /** How many are under way. */
  activities: number;
}

/**
 * Answers `/health` until the process ends: 200 while the worker is running, otherwise 503.
 * It asks neither Temporal nor the cluster, since restarting a worker would fix neither.
 */
export async function serveHealth(address: string, health: () => Health): Promise<void> {
  const server = createServer((request, response) => {
    if (request.url?.split('?')[0] !== '/health') return void response.writeHead(404).end();
    const now = health();
    response
      .writeHead(now.state === 'running' ? 200 : 503, { 'content-type': 'application/json' })
      .end(`${JSON.stringify(now)}\n`);
  });
  try {
    const [, ipv6, ipv4, port] = /^(?:\[([\da-f:]+)\]|([\d.]+)):([1-9]\d*)$/i.exec(address) ?? [];
    if (!port) throw new Error('it is not IP:PORT');
    await once(server.listen(Number(port), ipv6 ?? ipv4).unref(), 'listening');
  } catch (cause) {
    throw cannotListen(`--health ${address}`, cause);
  }
}

export function cannotListen(subject: string, cause: unknown): BulkLoadError {
  return invalidInput(
    subject,
    `cannot listen there (${messageOf(cause)})`,
    'Give an IP address of this machine and a free port, such as 127.0.0.1:9464.',
    cause,
  );
}
