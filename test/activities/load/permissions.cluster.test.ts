// ACLs, sticky bits and snapshots on HDFS.
import { expect, test, vi } from 'vitest';
import { atNextCall } from '../../support/faults';
import { rowKey } from '../../support/java-tool';
import { useLoads } from '../../support/loads';
import { useTables } from '../../support/tables';

const tables = useTables();
const loads = useLoads();

/** Reopens a region, and has HBase compact and archive the table's files. */
async function expectHealthy(table: string, digest) {
  await tables.java.moveRegion(table, rowKey(0));
  await tables.expectHolds(table, digest);
  await tables.java.majorCompact(table);
  await tables.expectHolds(table, digest);
}

async function workDirWith(source: string, acl: string) {
  const workDir = `${source}-work`;
  await tables.java.mkdirs(workDir);
  await tables.java.chmod(workDir, 0o750);
  await tables.java.setAcl(workDir, acl);
  return workDir;
}

test.each(['default:user:analyst:r-x', 'default:user:hbase:---'])(
  'pieces and copies made under the ACL %s can be read and archived',
  async (acl) => {
    const target = await tables.create([50]);
    const written = await tables.write(target.source, {
      'a/across': { rows: [0, 100] },
      'a/whole': { rows: [100, 110] },
    });
    const workDir = await workDirWith(target.source, acl);

    const { notices } = await loads.client.load({ ...target, workDir, keepSource: true });

    expect(notices).not.toContainEqual(expect.stringContaining('without confirming'));
    await expectHealthy(target.table, written);
  },
);

test("so can an import's files", async () => {
  const { table, source } = await tables.create();
  await tables.java.writeFile(source, 'row1\tx\nrow2\ty\n');
  const workDir = await workDirWith(source, 'default:user:analyst:r-x');

  const { notices } = await loads.client.import({
    inputs: [source],
    table,
    columns: 'HBASE_ROW_KEY,a:q',
    workDir,
  });

  expect(notices).not.toContainEqual(expect.stringContaining('without confirming'));
  const served = await tables.java.digestScan(table);
  expect(served.cells).toBe(2);
  await expectHealthy(table, served);
});

test("so can a file of mode 777 whose ACL shuts HBase's user out", async () => {
  const target = await tables.create();
  const written = await tables.write(target.source, { 'a/part': { rows: [0, 100] } });
  await tables.java.chmod(`${target.source}/a/part`, 0o777);
  await tables.java.setAcl(`${target.source}/a/part`, 'user:hbase:---');

  const { notices } = await loads.client.load({ ...target, failWhenStuck: true });

  expect(notices).not.toContainEqual(expect.stringContaining('without confirming'));
  await tables.expectHolds(target.table, written);
});

test("a staging directory's mode is set too", async () => {
  const { target, written } = await tables.prepareAligned();
  const { mkdirs } = loads.hdfs;
  vi.spyOn(loads.hdfs, 'mkdirs').mockImplementation(function (path, mode, signal) {
    return mkdirs.call(this, path, path.includes('/staging/') ? 0o700 : mode, signal);
  });

  await loads.client.load({ ...target, failWhenStuck: true });

  await tables.expectHolds(target.table, written);
});

test('a file whose mode cannot be changed is offered to no server', async () => {
  const target = await tables.create();
  const written = await tables.write(target.source, { 'a/part': { rows: [0, 100] } });
  await tables.java.chmod(`${target.source}/a/part`, 0o600);
  const chmod = vi.spyOn(loads.hdfs, 'chmod').mockResolvedValue();

  const { id, obstacles } = await loads.untilStuck(target);
  const before = await tables.java.storeFiles(target.table);
  chmod.mockRestore();
  await (await loads.client.retry(id)).result();

  expect(obstacles).toMatchObject([
    { code: 'PermissionDenied', cause: expect.stringContaining('keeps mode 600') },
  ]);
  expect(before).toEqual([]);
  await tables.expectHolds(target.table, written);
});

test('a file that HBase took and could not open is made readable before its region is reopened', async () => {
  const target = await tables.create();
  const written = await tables.write(target.source, { 'a/part': { rows: [0, 100] } });
  atNextCall(async (send, _region, [{ uri }]) => {
    await tables.java.chmod(uri, 0o600);
    return send();
  });

  const { notices } = await loads.client.load(target);

  expect(notices).toContainEqual(expect.stringContaining('without confirming'));
  await expectHealthy(target.table, written);
});

test('a source in an HDFS snapshot is copied', async () => {
  const target = await tables.create();
  const written = await tables.write(target.source, { 'a/part': { rows: [0, 100] } });
  await tables.java.snapshotDirectory(target.source, 'monday');

  const { files } = await loads.client.load({
    ...target,
    source: `${target.source}/.snapshot/monday`,
  });

  expect(files[0].copied).toMatch(/in an HDFS snapshot/);
  await tables.expectHolds(target.table, written);
});

test("another user's file in a sticky directory is copied, and one's own is moved", async () => {
  const { table } = await tables.create();
  const source = `/tmp/${table}`;
  await tables.java.mkdirs(`${source}/a`, { user: 'guest' });
  await tables.java.chmod(`${source}/a`, 0o1777, { user: 'guest' });
  const written = await tables.write(source, {
    'a/theirs': { rows: [0, 10], user: 'guest' },
    'a/ours': { rows: [10, 20] },
  });
  await tables.java.chmod(`${source}/a/theirs`, 0o777, { user: 'guest' });

  const { files } = await loads.client.load({ table, source });

  expect(files.find((file) => file.path === 'a/theirs').copied).toMatch(/sticky bit/);
  expect(await tables.filesIn(source)).toEqual(['a/theirs']);
  await tables.expectHolds(table, written);
});
