import { execFile } from 'node:child_process';
import { existsSync } from 'node:fs';
import { rm } from 'node:fs/promises';
import path from 'node:path';
import { promisify } from 'node:util';
import { beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { BulkLoadClient } from '../../client';
import { Cluster } from '../../activities/common/cluster';
import { Sandbox } from '../support/sandbox-controls';
import { loadSettings } from '../../lib/settings';
import { cacheDir } from '../../lib/user-dirs';
import { contractTests } from '../model/contract';
import { prepareSample } from '../support/imports';
import { javaLaunch } from '../support/java-process';
import { failureOf, useLoads } from '../support/loads';
import { mockWebHdfs, passTo, remoteException } from '../support/mock-hdfs';
import { settingsOf, useOwnServers } from '../support/sandbox';
import { useTables } from '../support/tables';

const KEY = 'zone-key';
const HBASE_WORK_DIR = '/hbase/bulk-load';

/** A file of keys stands in for a KMS. The daemons read it once, so it must be made first. */
async function keyProvider(): Promise<string> {
  const file = path.join(cacheDir(), 'test-keys.jceks');
  const provider = `jceks://file${file}`;
  if (!existsSync(file)) {
    const { flags, env } = await javaLaunch({});
    const args = ['org.apache.hadoop.crypto.key.KeyShell', 'create', KEY, '-provider', provider];
    await promisify(execFile)('java', [...flags, ...args], { env });
  }
  return provider;
}

describe('an HDFS with encryption zones and a gateway', { tags: 'long' }, () => {
  useOwnServers('zones', async () => ({
    httpfs: true,
    site: { 'hadoop.security.key.provider.path': await keyProvider() },
  }));
  const tables = useTables();
  const loads = useLoads();

  async function newZone(): Promise<string> {
    const { source: zone } = tables.name();
    await tables.java.createEncryptionZone(zone, KEY);
    await tables.java.chown(zone, 'loader');
    return zone;
  }

  function connect(overrides): Cluster {
    const cluster = new Cluster(loadSettings(settingsOf(tables.sandbox, undefined, overrides)));
    onTestFinished(() => cluster.close());
    return cluster;
  }

  test("a gateway's URL may have a path, and a gateway tells an open file", async () => {
    const proxy = await mockWebHdfs(passTo(tables.sandbox.ports.httpfs, '/edge/prod'));
    const url = `http://${proxy.address}/edge/prod/webhdfs/v1/`;
    const { fs: hdfs } = connect({ 'hbase.bulkload.httpfs.url': url });
    const file = `${tables.name().source}/file`;

    const sink = await hdfs.create(file, 0o644);
    await sink.write([Buffer.from('hello')]);
    await expect.poll(() => hdfs.isBeingWritten(file), { timeout: 60_000 }).toBe(true);
    await sink.close();

    expect(await hdfs.isBeingWritten(file)).toBe(false);
    expect((await hdfs.read(file, 1, 3)).toString()).toBe('ell');
  });

  test('a zone is found behind a router, which does not name the trash', async () => {
    const zone = await newZone();
    await tables.java.mkdirs(`${zone}/a/b`);
    const proxy = await mockWebHdfs((response, request) =>
      (request.op === 'GETTRASHROOT'
        ? remoteException(400, 'UnsupportedOperationException', 'GETTRASHROOT is not supported')
        : passTo(tables.sandbox.ports.namenodeHttp))(response, request),
    );
    const { fs: hdfs } = connect({ 'dfs.namenode.http-address': proxy.address });
    expect(await hdfs.zoneOf(`${zone}/a/b`)).toBe(`encryption zone ${zone}`);
  });

  test('a source in a zone is copied', async () => {
    const [{ table }, zone] = [await tables.create([100]), await newZone()];
    const written = await tables.write(`${zone}/out`, { 'a/part': { rows: [0, 200] } });

    const { files } = await loads.client.load({ source: `${zone}/out`, table });

    expect(files[0].copied).toBe(
      `the source is in encryption zone ${zone}, and HBase's staging directory in no encryption zone`,
    );
    await tables.expectHolds(table, written);
    expect(await loads.client.load({ source: `${zone}/out`, table })).toMatchObject({
      outcome: 'already-loaded',
    });
  });

  test('a work directory or an output in another zone than HBase is refused by name', async () => {
    const [target, zone] = [await tables.create([], ['a', 'b']), await newZone()];
    const { request } = await prepareSample(tables, 10, 'in.tsv', target);

    for (const more of [{ workDir: `${zone}/work` }, { output: `${zone}/out` }]) {
      expect(await failureOf(loads.client.import({ ...request, ...more }))).toMatchObject({
        code: 'ChecksFailed',
        message: expect.stringContaining(
          `in encryption zone ${zone}, and HBase's staging directory in no`,
        ),
      });
    }
    expect(await tables.filesIn(zone)).toEqual([]);
  });

  describe('through HttpFS', () => {
    contractTests(() => {
      const { sandbox } = tables;
      const gateways = `http://127.0.0.1:${sandbox.ports.httpfs}`;
      const cluster = new Cluster(
        loadSettings(settingsOf(sandbox, sandbox.user, { 'hbase.bulkload.httpfs.url': gateways })),
      );
      onTestFinished(() => cluster.close());
      return {
        cluster,
        createTable: (table, row) => tables.create([row], ['a', 'b'], { table, source: '' }),
        split: (table, row) => tables.java.splitRegion(table, row),
      };
    });
  });

  describe("with HBase's root directory in a zone", () => {
    beforeAll(async () => {
      const { sandbox, java } = tables;
      const servers = ['master', 'regionserver1', 'regionserver2'] as const;
      if (await java.exists(HBASE_WORK_DIR)) return;
      // A zone must begin empty, so HBase starts anew in one.
      for (const server of [...servers, 'zookeeper']) await sandbox.kill(server);
      await rm(path.join(sandbox.dir, 'data/zookeeper/version-2'), { recursive: true });
      await java.remove('/hbase', { user: 'hdfs' });
      await java.createEncryptionZone('/hbase', KEY);
      await java.chown('/hbase', 'hbase');
      await java.mkdirs(HBASE_WORK_DIR, { user: 'hdfs' });
      await java.chown(HBASE_WORK_DIR, 'loader');
      await java.close();
      await Sandbox.up(sandbox.dir);
    });

    test('a load needs a work directory there; it copies from outside and moves from within', async () => {
      const { table, source } = await tables.create([100]);
      const written = await tables.write(source, { 'a/part': { rows: [0, 200] } });
      // Neither this client nor this cluster of the worker has met the old HBase.
      const client = new BulkLoadClient({ client: loads.temporal, taskQueue: loads.taskQueue });
      const load = (request) => client.load({ ...request, cluster: 'impatient' });
      const workDir = `${HBASE_WORK_DIR}/work`;

      const { message } = await failureOf(load({ source, table }));
      expect(message).toMatch(
        /would be in no encryption zone, and HBase's staging directory in encryption zone \/hbase.*hbase.bulkload.work.dir/,
      );
      expect(await load({ source, table, workDir })).toMatchObject({
        totals: { copied: 1 },
      });
      await tables.expectHolds(table, written);

      const inside = await tables.create([], ['a'], {
        table: `${table}b`,
        source: `${HBASE_WORK_DIR}/${table}`,
      });
      const more = await tables.write(inside.source, { 'a/part': { rows: [0, 10] } });
      expect(await load({ ...inside, workDir })).toMatchObject({
        totals: { copied: 0 },
      });
      await tables.expectHolds(inside.table, more);
    });
  });
});
