import { randomInt } from 'node:crypto';
import { createServer } from 'node:net';
import { BulkLoadError } from './errors';

export const LOOPBACK = '127.0.0.1';

// Below the range that kernels use for outgoing connections, one of which could otherwise take
// a port while its server is starting or dead.
const FIRST_PORT = 20_000;
const LAST_PORT = 32_000;
const MAX_PROBES = 1_000;

/** A different free loopback port for each name. */
export async function pickPorts<Name extends string>(
  names: readonly Name[],
): Promise<Record<Name, number>> {
  const free = new Set<number>();
  for (let probes = 0; free.size < names.length; probes++) {
    if (probes === MAX_PROBES) {
      throw new BulkLoadError('Unavailable', {
        subject: LOOPBACK,
        reason: `too few ports between ${FIRST_PORT} and ${LAST_PORT} are free`,
        remedy: 'Check that this user may listen on the loopback interface.',
      });
    }
    const port = randomInt(FIRST_PORT, LAST_PORT);
    if (await isPortFree(port)) free.add(port);
  }
  const ports = [...free];
  return Object.fromEntries(names.map((name, i) => [name, ports[i]])) as Record<Name, number>;
}

export function isPortFree(port: number): Promise<boolean> {
  return new Promise((resolve) => {
    const server = createServer().once('error', () => resolve(false));
    server.listen(port, LOOPBACK, () => server.close(() => resolve(true)));
  });
}
