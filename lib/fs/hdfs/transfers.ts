import { BulkLoadError, hasCode } from '../../errors';
import { checkRange, collect, type Range } from '../range';
import type { FileSink, WritableFileSystem } from '../types';
import type { DataNodes } from './data-nodes';
import type { Lease } from './delegation';
import { download } from './download';
import type { Exchange, Request } from './exchange';
import { refusesToken, type Purpose } from './failures';
import type { Answer, Call, NameNode } from './name-node';
import type { Transport } from './transport';
import { Upload } from './upload';
import { targetOf, type Query } from './webhdfs';

/** The silence that each attempt at a read bears, in timeouts. A read loses nothing by moving on. */
const READ_SILENCES = [1 / 6, 1 / 3, 1];
/**
 * An upload cannot move on. A healthy DataNode waits 75 seconds for a frozen one in its pipeline
 * before it goes on without it, and may be held up by another upload first.
 */
const UPLOAD_SILENCE = 3;
const ATTEMPTS = READ_SILENCES.length;

type Pace = 'transfer' | 'stream';

interface Parts {
  files: Pick<WritableFileSystem, 'stat' | 'remove'>;
  transport: Transport;
  timeoutMs: number;
  /** The gateway, if there are no `dataNodes`. */
  nameNode: NameNode;
  dataNodes: DataNodes | undefined;
  leaseToken(signal?: AbortSignal): Promise<Lease>;
}

interface Transfer {
  pace: Pace;
  path: string;
  signal: AbortSignal | undefined;
  /** The servers on which it has failed since it last advanced. */
  tried: Purpose[];
}

interface Attempt {
  exchange: Exchange;
  purpose: Purpose;
}

/** Moves files' bytes, and goes on through another server when one fails. */
export class Transfers {
  constructor(private readonly parts: Parts) {}

  /** Goes on from the first byte that the caller has not had. */
  async *download(
    pace: Pace,
    path: string,
    range: Range,
    signal?: AbortSignal,
  ): AsyncGenerator<Buffer> {
    checkRange(path, range);
    const transfer: Transfer = { pace, path, signal, tried: [] };
    for (let { offset, length } = range; length > 0;) {
      const { exchange, purpose } = await this.beginRead(transfer, { offset, length });
      try {
        for await (const chunk of download(exchange, purpose, { offset, length })) {
          [offset, length] = [offset + chunk.length, length - chunk.length];
          transfer.tried = [];
          yield chunk;
        }
      } catch (error) {
        this.noteFailure(transfer, purpose, error);
      }
    }
  }

  async readFile(path: string, signal?: AbortSignal): Promise<Buffer> {
    for (const transfer: Transfer = { pace: 'transfer', path, signal, tried: [] }; ;) {
      const { exchange, purpose } = await this.beginRead(transfer, {});
      try {
        return await collect(download(exchange, purpose, undefined));
      } catch (error) {
        this.noteFailure(transfer, purpose, error);
      }
    }
  }

  /** The bytes are not kept, so a failure after the first of them is the caller's to retry. */
  async create(path: string, mode: number, signal?: AbortSignal): Promise<FileSink> {
    await this.assertAbsent(path, signal);
    for (const transfer: Transfer = { pace: 'stream', path, signal, tried: [] }; ;) {
      const { exchange, purpose } = await this.beginWrite(transfer, mode);
      const sink = new Upload(exchange, purpose, (error) => this.explain(error, purpose));
      try {
        await exchange.connection();
        return sink;
      } catch (error) {
        this.noteFailure(transfer, purpose, error);
      }
    }
  }

  async writeFile(path: string, data: Buffer, mode: number, signal?: AbortSignal): Promise<void> {
    const { files } = this.parts;
    await this.assertAbsent(path, signal);
    for (const transfer: Transfer = { pace: 'transfer', path, signal, tried: [] }; ;) {
      const { exchange, purpose } = await this.beginWrite(transfer, mode);
      try {
        const sink = new Upload(exchange, purpose);
        await sink.write([data]);
        return await sink.close();
      } catch (error) {
        this.noteFailure(transfer, purpose, transfer.tried.length > 0 ? asOvertaken(error) : error);
      }
      // It was not there before, so it is the failed attempt's. Removing it also ends that attempt.
      if (await files.stat(path, signal)) await files.remove(path, signal);
    }
  }

  /** The DataNode decides, but only once bytes are flowing. */
  private async assertAbsent(path: string, signal?: AbortSignal): Promise<void> {
    if (await this.parts.files.stat(path, signal)) {
      throw new BulkLoadError('AlreadyExists', { subject: path, reason: 'it already exists' });
    }
  }

  /** Throws, unless another attempt is due. */
  private noteFailure({ tried, signal }: Transfer, purpose: Purpose, error: unknown): void {
    signal?.throwIfAborted();
    if (!hasCode(error, 'Unavailable')) throw error;
    const explained = this.explain(error, purpose);
    if (tried.push(purpose) >= ATTEMPTS) throw explained;
  }

  private explain(error: unknown, purpose: Purpose): unknown {
    const { dataNodes } = this.parts;
    if (!dataNodes || !hasCode(error, 'Unavailable')) return error;
    dataNodes.doubt(purpose);
    return dataNodes.explain(error, purpose);
  }

  private beginRead(transfer: Transfer, range: Partial<Range>): Promise<Attempt> {
    const timeoutMs = Math.ceil(this.parts.timeoutMs * READ_SILENCES[transfer.tried.length]!);
    return this.begin(transfer, { ...range }, { method: 'GET', timeoutMs });
  }

  private beginWrite(transfer: Transfer, mode: number): Promise<Attempt> {
    const parameters = { overwrite: false, permission: mode.toString(8) };
    const headers = { 'content-type': 'application/octet-stream' };
    const timeoutMs = this.parts.timeoutMs * UPLOAD_SILENCE;
    return this.begin(transfer, parameters, { method: 'PUT', headers, timeoutMs });
  }

  /** Begins moving a file's bytes, through the gateway or a DataNode that the NameNode names. */
  private async begin(
    { pace, path, signal, tried }: Transfer,
    parameters: Query,
    request: Pick<Request, 'method' | 'headers' | 'timeoutMs'>,
  ): Promise<Attempt> {
    const { files, transport, nameNode, dataNodes } = this.parts;
    const { method } = request;
    const operation = method === 'GET' ? 'OPEN' : 'CREATE';
    const start = (whole: Request): Attempt => ({
      exchange: transport[pace](whole),
      purpose: whole.purpose,
    });
    if (!dataNodes) {
      // A small call finds a gateway that answers.
      if (tried.length > 0) await files.stat(path, signal);
      const target = targetOf(operation, path, {
        ...parameters,
        ...(method === 'PUT' && { data: true }),
      });
      // Told that the connection will close, HttpFS would not mark the end of a file.
      const headers = request.headers ?? { connection: 'keep-alive' };
      return start(await nameNode.address(path, { ...request, signal, headers, target }));
    }
    const { token, release } = await this.parts.leaseToken(signal);
    const ask = async (excluded: string[]): Promise<Answer> => {
      const query = {
        ...parameters,
        ...(token && { delegation: token.text }),
        ...(excluded.length > 0 && { excludedatanodes: excluded.join(',') }),
      };
      const send: Call['send'] = (client) => client.operate(method, operation, path, query);
      // Repeatable even for CREATE: the NameNode only names a DataNode, which does the creating.
      const answer = await nameNode.call({ subject: path, signal, send, repeatable: true });
      if (refusesToken(answer)) release(true);
      return answer;
    };
    try {
      const redirect = await dataNodes.choose(path, ask, tried, signal);
      return start({ ...request, ...redirect, signal, onEnd: release });
    } catch (error) {
      release();
      throw error;
    }
  }
}

/** A server that was given up on can still create the file, ahead of the next attempt. */
function asOvertaken(error: unknown): unknown {
  if (!hasCode(error, 'AlreadyExists')) return error;
  const reason = 'an earlier attempt to write it, which had failed, created it after all';
  return new BulkLoadError('Unavailable', { subject: error.subject, reason, cause: error });
}
