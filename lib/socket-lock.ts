// A lock on a directory, held by listening on a Unix socket in it. The kernel frees it when the
// holder ends in any way, so there are no timeouts and no process IDs to go stale.
//
// A dead holder's socket cannot be replaced atomically, so sockets are numbered instead. The
// highest number is the lock. Whoever finds it dead links its own socket as the next number, which
// only one can do. The highest is never deleted, so no number can be won twice.
import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { link, mkdtemp, readdir, rm, symlink } from 'node:fs/promises';
import { connect, type Server, type Socket } from 'node:net';
import path from 'node:path';

/** Socket addresses hold 104 bytes on macOS and 108 on Linux. */
const MAX_SOCKET_PATH_BYTES = 103;

/**
 * Makes `server` listen, and returns whether it became the lock's holder. The caller closes it,
 * to free the lock or after failing to get it.
 */
export async function tryLock(dir: string, server: Server): Promise<boolean> {
  const draft = `draft-${randomBytes(6).toString('hex')}.sock`;
  await withSocketPath(dir, draft, (address) => once(server.listen(address), 'listening'));
  try {
    const latest = await latestNumber(dir);
    const holder = await connectTo(dir, latest);
    holder?.destroy();
    return !holder && (await publish(dir, draft, latest + 1));
  } finally {
    await rm(path.join(dir, draft), { force: true });
  }
}

/** A connection to the lock's holder, if there is one. */
export async function connectToHolder(dir: string): Promise<Socket | undefined> {
  return connectTo(dir, await latestNumber(dir));
}

async function publish(dir: string, draft: string, number: number): Promise<boolean> {
  try {
    await link(path.join(dir, draft), path.join(dir, socketName(number)));
  } catch (error) {
    if (hasErrno(error, 'EEXIST')) return false;
    throw error;
  }
  const others = (await numbersIn(dir)).filter((other) => other !== number);
  // A process that was slow since it looked may have linked a number that was already cleared away.
  if (others.some((other) => other > number)) return false;
  for (const other of others) await rm(path.join(dir, socketName(other)), { force: true });
  return true;
}

function connectTo(dir: string, number: number): Promise<Socket | undefined> {
  return withSocketPath(dir, socketName(number), async (address) => {
    const socket = connect(address);
    try {
      await once(socket, 'connect');
      // A reset is the holder ending, which the caller learns from the socket closing.
      return socket.on('error', () => {});
    } catch (error) {
      if (hasErrno(error, 'ENOENT', 'ECONNREFUSED', 'ECONNRESET')) return undefined;
      throw error;
    }
  });
}

async function latestNumber(dir: string): Promise<number> {
  return Math.max(0, ...(await numbersIn(dir)));
}

async function numbersIn(dir: string): Promise<number[]> {
  const names = await readdir(dir);
  return names.flatMap((name) => /^lock-(\d+)\.sock$/.exec(name)?.[1] ?? []).map(Number);
}

function socketName(number: number): string {
  return `lock-${number}.sock`;
}

/** Reaches a socket whose own path is too long through a short-lived link to its directory. */
async function withSocketPath<T>(
  dir: string,
  name: string,
  use: (address: string) => Promise<T>,
): Promise<T> {
  const direct = path.resolve(dir, name);
  if (Buffer.byteLength(direct) <= MAX_SOCKET_PATH_BYTES) return use(direct);
  // Not TMPDIR, which may be as long.
  const scratch = await mkdtemp('/tmp/hbase-bulkload-');
  try {
    await symlink(path.resolve(dir), path.join(scratch, 'dir'));
    return await use(path.join(scratch, 'dir', name));
  } finally {
    await rm(scratch, { recursive: true });
  }
}

function hasErrno(error: unknown, ...codes: string[]): boolean {
  return codes.includes((error as NodeJS.ErrnoException).code ?? '');
}
