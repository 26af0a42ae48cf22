import { pause } from '../abort';
import { BulkLoadError, hasCode } from '../errors';
import { MAX_TIMEOUT_MS, type Settings } from '../settings';
import { scanMeta } from './meta';
import { specify, toChain, type OpenRegion, type Region } from './regions';
import { createRegistry, type Registry } from './registry';
import { toError } from './rpc/exceptions';
import {
  toText,
  type FileSystemToken,
  type Method,
  type Request,
  type Response,
} from './rpc/messages';
import { Rpc } from './rpc/rpc';
import { securityOf } from './rpc/security';
import {
  scanRows,
  scanStore,
  timeRangeOf,
  type RowScan,
  type StoredCell,
  type StoreScan,
} from './scan';
import { familiesOf, toSchema, toTableNameMessage, type Family } from './schema';
import { withinQuota } from './throttling';

const TABLE_STATES = ['enabled', 'disabled', 'disabling', 'enabling'] as const;
type TableState = (typeof TABLE_STATES)[number];

/** A cell's coordinates: hex row and qualifier, decimal timestamp. */
export interface CellAddress {
  row: string;
  family: string;
  /** Absent for any. */
  qualifier?: string;
  timestamp?: string;
}

interface FilesToLoad {
  files: { family: string; uri: string }[];
  copy: boolean;
  /** Needed where HDFS uses Kerberos. */
  fsToken?: FileSystemToken;
  /** @default hbase.rpc.timeout */
  timeoutMs?: number;
}

/** Enough to ride out a move of hbase:meta or a split. Longer faults are the caller's to retry. */
const RETRY_DELAYS_MS = [0, 200, 800];

const META_TABLE = 'hbase:meta';
const BY_ENCODED_NAME = 2;
const PROCEDURE_RUNNING = 1;
/** As long as HBase's own client waits. */
const CREATION_TIMEOUT_MS = 600_000;
const CREATION_POLL_MS = 100;

type Role = 'metaServer' | 'master';

/** What steps may ask of HBase. Anything with the client's public methods will do. */
export type HBase = Pick<HBaseClient, keyof HBaseClient>;

/** The calls that bulk loading makes. Table names are canonical. */
export class HBaseClient {
  private readonly rpc: Rpc;
  private readonly registry: Registry;
  private readonly servers = new Map<Role, string>();

  constructor(settings: Settings) {
    this.rpc = new Rpc(securityOf(settings), rpcTimeoutMs(settings));
    this.registry = createRegistry(settings, this.rpc);
  }

  clusterId(signal: AbortSignal): Promise<string> {
    return this.registry.clusterId(signal);
  }

  /** The table's regions in row order, covering every row once. */
  async regions(table: string, signal: AbortSignal): Promise<Region[]> {
    let chain: Region[] = [];
    // A paged scan can meet a split or merge half-way, which looks like a hole or an overlap.
    for (const delayMs of RETRY_DELAYS_MS) {
      if (delayMs > 0) await pause(delayMs, signal);
      const regions = await this.at('metaServer', signal, (server) =>
        scanMeta(this.rpc, server, table, signal),
      );
      if (regions.length === 0 && !(await this.tableState(table, signal))) {
        throw new BulkLoadError('TableNotFound', {
          subject: `table ${table}`,
          reason: 'it does not exist',
          remedy: 'Create it.',
        });
      }
      chain = toChain(regions);
      if (!chain.some((region) => region.inconsistency)) break;
    }
    return chain;
  }

  /** `undefined` if there is no such table. */
  async tableState(table: string, signal: AbortSignal): Promise<TableState | undefined> {
    const request = { tableName: toTableNameMessage(table) };
    try {
      const { tableState } = await this.askMaster('GetTableState', request, signal);
      const state = TABLE_STATES[tableState?.state ?? 0];
      if (state) return state;
      throw new BulkLoadError('Unsupported', {
        subject: `table ${table}`,
        reason: `the Master reports state ${tableState?.state}, which is unknown`,
      });
    } catch (error) {
      if (hasCode(error, 'TableNotFound')) return undefined;
      throw error;
    }
  }

  async families(table: string, signal: AbortSignal): Promise<Family[]> {
    const request = { tableNames: [toTableNameMessage(table)] };
    const { schemas } = await this.askMaster('GetTableDescriptors', request, signal);
    return schemas.flatMap(familiesOf);
  }

  /** Waits until the table is ready. One that exists, or that another call is creating, is kept. */
  async createTable(
    table: string,
    families: Family[],
    splitKeys: string[],
    signal: AbortSignal,
    tableSettings?: Record<string, string>,
  ): Promise<void> {
    const request = {
      schema: toSchema(table, families, tableSettings),
      splitKeys: splitKeys.map((key) => Buffer.from(key, 'hex')),
    };
    const subject = `table ${table}`;
    try {
      const procedure = await this.askMaster('CreateTable', request, signal);
      await untilCreated(subject, signal, () => this.hasEnded(subject, procedure, signal));
    } catch (error) {
      if (!hasCode(error, 'AlreadyExists')) throw error;
    }
    await untilCreated(subject, signal, async () => {
      const state = await this.tableState(table, signal);
      return state !== undefined && state !== 'enabling';
    });
  }

  /** One that exists is kept. */
  async createNamespace(name: string, signal: AbortSignal): Promise<void> {
    const subject = `namespace ${name}`;
    try {
      const procedure = await this.askMaster(
        'CreateNamespace',
        { descriptor: { name: Buffer.from(name) } },
        signal,
      );
      await untilCreated(subject, signal, () => this.hasEnded(subject, procedure, signal));
    } catch (error) {
      if (!hasCode(error, 'AlreadyExists')) throw error;
    }
  }

  /** Makes a staging directory, good for any region of the table, and returns its URI. */
  async prepareBulkLoad(table: string, region: OpenRegion, signal: AbortSignal): Promise<string> {
    const request = { tableName: toTableNameMessage(table), region: specify(region) };
    return (await this.rpc.call(region.server, 'PrepareBulkLoad', request, signal)).bulkToken;
  }

  /** Only `true` is conclusive: after `false` or an error, any of the files may be committed. */
  async bulkLoad(
    region: OpenRegion,
    bulkToken: string,
    { files, copy, fsToken, timeoutMs }: FilesToLoad,
    signal: AbortSignal,
  ): Promise<boolean> {
    const request = {
      region: specify(region),
      familyPaths: files.map(({ family, uri }) => ({ family: Buffer.from(family), path: uri })),
      assignSeqNum: true,
      fsToken,
      bulkToken,
      copyFile: copy,
    };
    try {
      return (await this.rpc.call(region.server, 'BulkLoadHFile', request, signal, timeoutMs))
        .loaded;
    } catch (error) {
      // Wherever quotas are on, a server reports a file that it cannot find as a quota's violation.
      if (hasCode(error, 'QuotaExceeded') && error.reason.includes('Could not verify length'))
        return false;
      throw error;
    }
  }

  /** Deletes the staging directory with all that is still in it. */
  async cleanupBulkLoad(region: OpenRegion, bulkToken: string, signal: AbortSignal): Promise<void> {
    const request = { bulkToken, region: specify(region) };
    await this.rpc.call(region.server, 'CleanupBulkLoad', request, signal);
  }

  /** Whether a reader sees the cell or, with `orOlder`, an older version of it. */
  async hasCell(
    region: OpenRegion,
    cell: CellAddress & { orOlder?: boolean },
    signal: AbortSignal,
  ): Promise<boolean> {
    const { row, family, qualifier, timestamp, orOlder } = cell;
    const qualifiers = qualifier === undefined ? [] : [Buffer.from(qualifier, 'hex')];
    const get = {
      row: Buffer.from(row, 'hex'),
      columns: [{ family: Buffer.from(family), qualifiers }],
      timeRange:
        timestamp === undefined
          ? undefined
          : timeRangeOf(BigInt(orOlder ? 0 : timestamp), BigInt(timestamp)),
      existenceOnly: true,
    };
    const request = { region: specify(region), get };
    const { result } = await withinQuota(
      () => this.rpc.call(region.server, 'Get', request, signal),
      signal,
    );
    return result?.exists ?? false;
  }

  /** The newest value of each `family:qualifier`. */
  async getRow(region: OpenRegion, row: Buffer, signal: AbortSignal): Promise<Map<string, Buffer>> {
    const request = { region: specify(region), get: { row } };
    const { result } = await this.rpc.call(region.server, 'Get', request, signal);
    return new Map(
      result?.cells.map(({ family, qualifier, value }) => [
        `${toText(family)}:${toText(qualifier)}`,
        Buffer.from(value),
      ]),
    );
  }

  /** Pages of every version and delete marker that one family of a region holds in these rows. */
  scan(region: OpenRegion, scan: StoreScan, signal: AbortSignal): AsyncIterable<StoredCell[]> {
    return scanStore(this.rpc, region, scan, signal);
  }

  /** Pages of what a reader sees in a region's part of some rows. A row may go on in the next page. */
  read(region: OpenRegion, rows: RowScan, signal: AbortSignal): AsyncIterable<StoredCell[]> {
    return scanRows(this.rpc, region, rows, signal);
  }

  /** The names of the files that the region is serving for a family. */
  async storeFiles(region: OpenRegion, family: string, signal: AbortSignal): Promise<string[]> {
    const request = { region: specify(region), families: [Buffer.from(family)] };
    const { paths } = await this.rpc.call(region.server, 'GetStoreFile', request, signal);
    return paths.map((path) => path.slice(path.lastIndexOf('/') + 1));
  }

  /** Asks for a compaction, and does not wait for it. */
  async compact(
    region: OpenRegion,
    family: string,
    kind: 'minor' | 'major',
    signal: AbortSignal,
  ): Promise<void> {
    const major = kind === 'major';
    const request = { region: specify(region), major, family: Buffer.from(family) };
    await this.rpc.call(region.server, 'CompactRegion', request, signal);
  }

  /** Whether the server is compacting any of its regions. If not, no compaction is queued either. */
  async isCompacting(server: string, signal: AbortSignal): Promise<boolean> {
    const { loads } = await this.rpc.call(server, 'GetRegionLoad', {}, signal);
    return loads.some(({ compactionState }) => compactionState !== 0);
  }

  /** Reopens a region on another server, if there is one. Unlike closing it, this is one step. */
  async moveRegion({ encodedName }: Region, signal: AbortSignal): Promise<void> {
    const request = { region: { type: BY_ENCODED_NAME, value: Buffer.from(encodedName) } };
    await this.askMaster('MoveRegion', request, signal);
  }

  /** Returns the addresses of the Master and of hbase:meta's server, once both have answered. */
  async ping(signal: AbortSignal): Promise<{ master: string; meta: string }> {
    await this.tableState(META_TABLE, signal);
    await this.at('metaServer', signal, (server) => scanMeta(this.rpc, server, META_TABLE, signal));
    return { master: this.servers.get('master')!, meta: this.servers.get('metaServer')! };
  }

  close(): void {
    this.rpc.close();
  }

  /** Throws the failure of a procedure that the Master accepted and then rolled back. */
  private async hasEnded(
    subject: string,
    procedure: Request<'getProcedureResult'>,
    signal: AbortSignal,
  ): Promise<boolean> {
    const { state, failure } = await this.askMaster('getProcedureResult', procedure, signal);
    if (!failure) return state !== PROCEDURE_RUNNING;
    const { className = 'an unnamed failure', message = '' } = failure.cause ?? {};
    const stackTrace = `${className}: ${message}`;
    throw toError(subject, {
      className,
      stackTrace,
      doNotRetry: true,
      serverOverloaded: false,
    });
  }

  private askMaster<M extends Method>(
    method: M,
    request: Request<M>,
    signal: AbortSignal,
  ): Promise<Response<M>> {
    return this.at('master', signal, (server) => this.rpc.call(server, method, request, signal));
  }

  /** Runs repeatable work on the server that has a role, looking it up again after a failure. */
  private async at<T>(
    role: Role,
    signal: AbortSignal,
    work: (server: string) => Promise<T>,
  ): Promise<T> {
    for (let attempt = 0; ; attempt++) {
      const server = this.servers.get(role) ?? (await this.registry[role](signal));
      this.servers.set(role, server);
      try {
        return await work(server);
      } catch (error) {
        if (!(error instanceof BulkLoadError && error.retryable)) throw error;
        this.servers.delete(role);
        const delayMs = RETRY_DELAYS_MS[attempt];
        if (delayMs === undefined) throw error;
        await pause(delayMs, signal);
      }
    }
  }
}

async function untilCreated(
  subject: string,
  signal: AbortSignal,
  isDone: () => Promise<boolean>,
): Promise<void> {
  const deadline = Date.now() + CREATION_TIMEOUT_MS;
  while (!(await isDone())) {
    if (Date.now() > deadline) {
      throw new BulkLoadError('Unavailable', {
        subject,
        reason: `it is still being created after ${CREATION_TIMEOUT_MS} ms`,
        remedy: "See the Master's list of procedures.",
      });
    }
    await pause(CREATION_POLL_MS, signal);
  }
}

function rpcTimeoutMs(settings: Settings): number {
  // To HBase, zero means no limit.
  return settings.getBetween('hbase.rpc.timeout', 60_000, 0, MAX_TIMEOUT_MS) || MAX_TIMEOUT_MS;
}
