import { chmod, mkdir } from 'node:fs/promises';
import path from 'node:path';
import { messageOf } from '../../lib/errors';
import { cannotWrite, stateDir } from '../../lib/user-dirs';
import { tell } from '../output/output';
import { takeLease, type Lease } from './lease';
import { NAMESPACE, type Endpoints } from './protocol';

/** A server that keeps dying is not worth restarting for ever. */
const MAX_RESTARTS = 10;

interface EmbeddedTemporal extends Endpoints {
  namespace: string;
  /** Gives up this command's share. If it was the last, the server is gone on return. */
  release(): Promise<void>;
}

/**
 * Joins the Temporal dev server that this user's commands share, starting it if none runs. Ending
 * the process in any way releases it too.
 */
export async function acquireEmbeddedTemporal(): Promise<EmbeddedTemporal> {
  const dir = path.join(stateDir(), 'temporal');
  await mkdir(dir, { recursive: true, mode: 0o700 }).catch(cannotWrite(dir));
  await chmod(dir, 0o700).catch(cannotWrite(dir));
  const first = await takeLease(dir);
  const { address, uiUrl } = first;
  return { address, uiUrl, namespace: NAMESPACE, release: keepRenewed(first, dir) };
}

/**
 * Takes a new lease whenever the keeper or the server dies. The new server gets the same ports, so
 * clients reconnect by themselves. Returns the function that ends this and releases the lease.
 */
function keepRenewed(first: Lease, dir: string): () => Promise<void> {
  let current = Promise.resolve(first);
  let released = false;

  async function renew(): Promise<void> {
    for (let restarts = 0; ; restarts++) {
      const { ended } = await current;
      await ended;
      if (released) return;
      if (restarts === MAX_RESTARTS) throw new Error(`it has stopped ${restarts + 1} times`);
      tell('The embedded Temporal server stopped; starting it again');
      current = takeLease(dir);
      if ((await current).address !== first.address) throw new Error('its ports are now taken');
    }
  }
  renew().catch((error: unknown) => {
    tell(`The embedded Temporal server is lost, so run the command again: ${messageOf(error)}`);
  });

  return async () => {
    released = true;
    const lease = await current.catch(() => undefined);
    await lease?.release();
  };
}
