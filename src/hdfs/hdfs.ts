import { posix } from 'node:path';
import { BulkLoadError, hasCode, invalidInput } from '../errors';
import type { Tls } from '../settings';
import type { Address } from './address';
import {
  booleanIn,
  expectEmpty,
  isUnderConstructionIn,
  pageIn,
  pathIn,
  quotaRoomIn,
  redirectIn,
  statusIn,
} from './answers';
import { Authentication, type Kerberos } from './authentication';
import { Delegation, type Lease, NO_LEASE } from './delegation';
import { download } from './download';
import type { Exchange, Request } from './exchange';
import { lacksOperation, malformed, type Purpose, refusesToken } from './failures';
import { type Answer, type Call, NameNode, type NameNodeOptions } from './name-node';
import { checkPath } from './paths';
import { checkRange, collect, type Range } from './range';
import { Transport } from './transport';
import type { Access, FileSink, FileStatus, QuotaRoom, WritableFileSystem } from './types';
import { Upload } from './upload';
import { type Query, targetOf } from './webhdfs';

export interface HdfsOptions extends NameNodeOptions {
  /**
   * The deadline of a NameNode call, and the longest silence while file bytes move.
   * @default 60000
   */
  timeoutMs?: number;
  kerberos?: Kerberos;
  tls?: Tls;
  /** HttpFS servers, which then get every call but those for tokens. */
  gateways?: Address[];
}

export const DEFAULT_TIMEOUT_MS = 60_000;

const GATEWAY_HINT = 'Check hbase.bulkload.httpfs.url, and that HttpFS is running there.';

type Pace = 'transfer' | 'stream';

/** One HDFS, over WebHDFS. */
export class Hdfs implements WritableFileSystem {
  private readonly transport: Transport;
  private readonly nameNode: NameNode;
  private readonly delegation: Delegation | undefined;
  private knownHome: string | undefined;

  constructor(private readonly options: HdfsOptions) {
    const { timeoutMs = DEFAULT_TIMEOUT_MS, tls, user, kerberos, gateways } = options;
    this.transport = new Transport(timeoutMs, tls);
    const authentication = new Authentication(this.transport, user, kerberos);
    const nameNode = new NameNode(authentication, options);
    this.nameNode = gateways
      ? new NameNode(
          authentication,
          { nameNodes: gateways, user, hint: GATEWAY_HINT },
          'HttpFS gateway',
        )
      : nameNode;
    // A gateway's own tokens mean nothing to HDFS.
    this.delegation = kerberos && new Delegation(nameNode);
  }

  async stat(path: string, signal?: AbortSignal): Promise<FileStatus | undefined> {
    const answer = await this.ask(path, signal, (client) => client.stat(path));
    try {
      return { ...statusIn(answer), name: posix.basename(path) };
    } catch (error) {
      if (hasCode(error, 'NotFound')) return undefined;
      throw error;
    }
  }

  async list(path: string, signal?: AbortSignal): Promise<FileStatus[]> {
    const pages: FileStatus[][] = [];
    const cursors = new Set<string>();
    for (let startAfter = ''; ;) {
      // A capital in any parameter's name makes the NameNode decode all the values twice.
      const parameters: Query = startAfter ? { startafter: startAfter } : {};
      const answer = await this.ask(path, signal, (client) =>
        client.operate('GET', 'LISTSTATUS_BATCH', path, parameters),
      );
      const { entries, hasMore } = pageIn(answer);
      const last = entries.at(-1)?.name;
      // A file lists itself, without a name.
      if (last === '') {
        throw invalidInput(path, 'it is not a directory');
      }
      pages.push(entries);
      if (!hasMore) return pages.flat();
      if (!last || cursors.has(last)) throw malformed(answer.purpose, 'lists without advancing');
      cursors.add(last);
      startAfter = last;
    }
  }

  async read(path: string, offset: number, length: number, signal?: AbortSignal): Promise<Buffer> {
    return collect(this.download('transfer', path, { offset, length }, signal));
  }

  stream(
    path: string,
    offset: number,
    length: number,
    signal?: AbortSignal,
  ): AsyncIterable<Buffer> {
    return this.download('stream', path, { offset, length }, signal);
  }

  async isBeingWritten(path: string, signal?: AbortSignal): Promise<boolean> {
    const answer = await this.ask(path, signal, (client) =>
      client.operate('GET', 'GET_BLOCK_LOCATIONS', path, { length: 1 }),
    );
    return !lacksOperation(answer) && isUnderConstructionIn(answer);
  }

  readFile(path: string, signal?: AbortSignal): Promise<Buffer> {
    return collect(this.download('transfer', path, undefined, signal));
  }

  async home(signal?: AbortSignal): Promise<string> {
    return (this.knownHome ??= pathIn(
      await this.ask(`home directory of ${this.options.user}`, signal, (client) =>
        client.operate('GET', 'GETHOMEDIRECTORY', '/'),
      ),
    ));
  }

  /** The NameNode's own rules shorten a principal, and it names the home after the result. */
  async owner(signal?: AbortSignal): Promise<string> {
    return this.options.kerberos ? posix.basename(await this.home(signal)) : this.options.user;
  }

  async mkdirs(path: string, mode: number, signal?: AbortSignal): Promise<void> {
    const answer = await this.ask(path, signal, (client) => client.mkdir(path, octal(mode), null));
    if (!booleanIn(answer)) throw malformed(answer.purpose, 'did not create the directory');
  }

  async rename(from: string, to: string, signal?: AbortSignal): Promise<boolean> {
    const subject = `${from} (renaming to ${checkPath(to)})`;
    return booleanIn(await this.askOnce(subject, signal, (client) => client.rename(from, to)));
  }

  publish(draft: string, to: string, signal?: AbortSignal): Promise<boolean> {
    return this.rename(draft, to, signal);
  }

  async remove(path: string, signal?: AbortSignal): Promise<boolean> {
    return booleanIn(await this.askOnce(path, signal, (client) => client.unlink(path, true, null)));
  }

  async chmod(path: string, mode: number, signal?: AbortSignal): Promise<void> {
    expectEmpty(await this.ask(path, signal, (client) => client.chmod(path, octal(mode))));
  }

  async canAccess(path: string, action: Access, signal?: AbortSignal): Promise<boolean> {
    const answer = await this.ask(path, signal, (client) =>
      client.operate('GET', 'CHECKACCESS', path, { fsaction: action }),
    );
    try {
      expectEmpty(answer);
      return true;
    } catch (error) {
      if (hasCode(error, 'PermissionDenied')) return false;
      throw error;
    }
  }

  /** Slow on a large directory without a quota, whose tree the NameNode then walks. */
  async quotaRoom(path: string, signal?: AbortSignal): Promise<QuotaRoom> {
    return quotaRoomIn(
      await this.ask(path, signal, (client) => client.operate('GET', 'GETQUOTAUSAGE', path)),
    );
  }

  /** WebHDFS names a zone only as the place of its trash, and does so for a path's parent. */
  async zoneOf(dir: string, signal?: AbortSignal): Promise<string> {
    if (!(await this.stat(dir, signal))?.encrypted) return 'no encryption zone';
    // About a parent that does not exist, it answers without asking for read access.
    const below = posix.join(dir, '.absent', 'file');
    const trash = pathIn(
      await this.ask(dir, signal, (client) => client.operate('GET', 'GETTRASHROOT', below)),
    );
    return `encryption zone ${posix.resolve(trash, '../..')}`;
  }

  async create(path: string, mode: number, signal?: AbortSignal): Promise<FileSink> {
    // The DataNode decides, but only once bytes are flowing.
    if (await this.stat(path, signal)) {
      throw new BulkLoadError('AlreadyExists', { subject: path, reason: 'it already exists' });
    }
    return this.upload('stream', path, mode, signal);
  }

  async writeFile(path: string, data: Buffer, mode: number, signal?: AbortSignal): Promise<void> {
    const sink = await this.upload('transfer', path, mode, signal);
    await sink.write([data]);
    await sink.close();
  }

  async leaseToken(signal?: AbortSignal): Promise<Lease> {
    return (await this.delegation?.lease(signal)) ?? NO_LEASE;
  }

  async cancelUnusedTokens(): Promise<void> {
    await this.delegation?.cancel('unused');
  }

  /** Cancels the tokens. Fails the calls in flight, and all later ones. */
  async close(): Promise<void> {
    if (this.delegation) await this.delegation.cancel('all');
    this.transport.close();
  }

  private async *download(
    pace: Pace,
    path: string,
    range: Range | undefined,
    signal: AbortSignal | undefined,
  ): AsyncGenerator<Buffer> {
    if (range) checkRange(path, range);
    if (range?.length === 0) return;
    const { exchange, purpose } = await this.open(
      pace,
      path,
      { ...range },
      { method: 'GET', signal },
    );
    yield* download(exchange, purpose, range);
  }

  private async upload(
    pace: Pace,
    path: string,
    mode: number,
    signal: AbortSignal | undefined,
  ): Promise<FileSink> {
    const parameters = { overwrite: false, permission: octal(mode) };
    const headers = { 'content-type': 'application/octet-stream' };
    const { exchange, purpose } = await this.open(pace, path, parameters, {
      method: 'PUT',
      headers,
      signal,
    });
    return new Upload(exchange, purpose);
  }

  /** Begins moving a file's bytes, through the gateway or the DataNode that the NameNode names. */
  private async open(
    pace: Pace,
    path: string,
    parameters: Query,
    request: Pick<Request, 'method' | 'headers' | 'signal'>,
  ): Promise<{ exchange: Exchange; purpose: Purpose }> {
    const { method, signal } = request;
    const operation = method === 'GET' ? 'OPEN' : 'CREATE';
    const begin = (whole: Request): { exchange: Exchange; purpose: Purpose } => ({
      exchange: this.transport[pace](whole),
      purpose: whole.purpose,
    });
    if (this.options.gateways) {
      const target = targetOf(operation, path, {
        ...parameters,
        ...(method === 'PUT' && { data: true }),
      });
      // Told that the connection will close, HttpFS would not mark the end of a file.
      const headers = request.headers ?? { connection: 'keep-alive' };
      return begin(await this.nameNode.address(path, { ...request, headers, target }));
    }
    const { token, release } = await this.leaseToken(signal);
    try {
      const query = { ...parameters, ...(token && { delegation: token.text }) };
      // Repeatable even for CREATE: the NameNode only names a DataNode, which does the creating.
      const answer = await this.ask(path, signal, (client) =>
        client.operate(method, operation, path, query),
      );
      if (refusesToken(answer)) release(true);
      return begin({ ...request, ...redirectIn(answer, path), onEnd: release });
    } catch (error) {
      release();
      throw error;
    }
  }

  private ask(subject: string, signal: Call['signal'], send: Call['send']): Promise<Answer> {
    return this.nameNode.call({ subject, signal, send, repeatable: true });
  }

  /** For calls whose second answer would be `false` because the first one succeeded. */
  private askOnce(subject: string, signal: Call['signal'], send: Call['send']): Promise<Answer> {
    return this.nameNode.call({ subject, signal, send, repeatable: false });
  }
}

function octal(mode: number): string {
  return mode.toString(8);
}
