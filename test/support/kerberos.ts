import { execFile } from 'node:child_process';
import { readFileSync } from 'node:fs';
import https from 'node:https';
import path from 'node:path';
import { text } from 'node:stream/consumers';
import { promisify } from 'node:util';
import type { Cluster } from '../../activities/common/cluster';
import { stagingPath } from '../../activities/common/table/staging';
import type { Sandbox } from './sandbox-controls';
import type { Tables } from './tables';

/** A user without rights but those that a test grants. */
export const GUEST = 'guest';
/** What docs/security.md says that a load needs. */
export const LISTED_RIGHTS = 'RC';

/** A table of three regions, with a file of the guest's across them in each of two families. */
export async function prepareForGuest(tables: Tables, rights = LISTED_RIGHTS) {
  const { table } = await tables.create([100, 200], ['a', 'b']);
  const source = `/user/${GUEST}/${table}`;
  if (rights) await tables.java.grant(GUEST, table, rights);
  const file = { rows: [0, 300], user: GUEST };
  return { table, source, written: await tables.write(source, { 'a/part': file, 'b/part': file }) };
}

/** Fills a ticket cache, as a person would. */
export async function kinit(cluster: Sandbox, user: string, cache: string, lifetime: string) {
  const { principal, keytab } = cluster.loginOf(user);
  await promisify(execFile)('kinit', ['-l', lifetime, '-c', cache, '-k', '-t', keytab, principal]);
}

/** How often the KDC has logged this user in. */
export function loginsOf(cluster: Sandbox, user: string): number {
  const lines = readFileSync(cluster.logFile('kdc'), 'utf8').split('\n');
  return lines.filter((line) => /AS_REQ.*ISSUE/.test(line) && line.includes(` ${user}@`)).length;
}

/** Whether the NameNode takes a delegation token for its owner. */
export async function isAccepted(cluster: Sandbox, token: string): Promise<boolean> {
  const url = `https://localhost:${cluster.ports.namenodeHttp}/webhdfs/v1/?op=GETFILESTATUS&delegation=${token}`;
  const ca = readFileSync(path.join(cluster.confDir, 'certificate.pem'));
  const body = await new Promise<string>((resolve, reject) =>
    https.get(url, { ca }, (response) => resolve(text(response))).on('error', reject),
  );
  if (!/"FileStatus"|InvalidToken/.test(body)) throw new Error(body);
  return body.includes('"FileStatus"');
}

/** A server makes a family's staging directory as the caller; without a fitting token, as itself. */
export async function whoServerActsAs(tables: Tables, { hbase, fs, fileSystems }: Cluster) {
  const { signal } = new AbortController();
  const { table } = await tables.create();
  const [region] = await hbase.regions(table, signal);
  const token = await hbase.prepareBulkLoad(table, region, signal);
  // With quotas on, a server refuses a missing file before it makes anything.
  await tables.java.writeFile(`${stagingPath(token)}/junk`, 'not an HFile');
  const files = [{ family: 'a', uri: `${token}/junk` }];
  await fileSystems.withToken(signal, (fsToken) =>
    hbase.bulkLoad(region, token, { files, copy: false, fsToken }, signal),
  );
  return (await fs.stat(`${stagingPath(token)}/a`))?.owner;
}
