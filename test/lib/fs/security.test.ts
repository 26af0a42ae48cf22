import { execFile } from 'node:child_process';
import { mkdtemp, readFile, rm, writeFile } from 'node:fs/promises';
import https from 'node:https';
import { tmpdir } from 'node:os';
import path from 'node:path';
import { promisify } from 'node:util';
import fc from 'fast-check';
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { FileSystems } from '../../../lib/fs';
import { failureOf } from '../../../lib/fs/hdfs/failures';
import { loadSettings } from '../../../lib/settings';
import { fileStatus, json, mockWebHdfs, remoteException } from '../../support/mock-hdfs';
import { listen } from '../../support/mock-server';

const found = json({ FileStatus: fileStatus() });

function open(overrides) {
  const site = { 'hbase.rootdir': 'hdfs://127.0.0.1:1/hbase', ...overrides };
  const systems = new FileSystems(loadSettings({ confDirs: [], overrides: site, user: 'ann' }));
  onTestFinished(() => systems.close());
  return systems.hbase;
}

describe('a NameNode without Kerberos, where the settings say Kerberos', () => {
  const kerberos = ({ address }) => ({
    'hadoop.security.authentication': 'kerberos',
    'hbase.client.keytab.principal': 'etl/host@EXAMPLE.TEST',
    'dfs.namenode.http-address': address,
  });

  test('is asked nothing but whether it has Kerberos', async () => {
    const nameNode = await mockWebHdfs(found);

    await expect(open(kerberos(nameNode)).remove('/a')).rejects.toMatchObject({
      code: 'Unauthenticated',
      message: expect.stringContaining('ipc.client.fallback-to-simple-auth-allowed'),
    });
    expect(nameNode.requests.map(({ op }) => op)).toEqual(['GETHOMEDIRECTORY']);
  });

  test('is used under the short name if the settings allow that', async () => {
    const nameNode = await mockWebHdfs(found);

    await open({
      ...kerberos(nameNode),
      'ipc.client.fallback-to-simple-auth-allowed': 'true',
    }).stat('/a');

    expect(nameNode.requests.at(-1)).toMatchObject({
      op: 'GETFILESTATUS',
      query: { 'user.name': 'etl' },
    });
  });
});

test.each([
  ['RetriableException', 'Namenode is in startup mode'],
  ['IOException', 'NameNode still not started'],
  ['SecurityException', 'Failed to obtain user group information: InvalidToken: StandbyException'],
])('a NameNode that answers %s: %s is passed over', async (exception, message) => {
  const nameNodes = [
    await mockWebHdfs(remoteException(403, exception, message)),
    await mockWebHdfs(found),
  ];
  const hdfs = open({
    'hbase.rootdir': 'hdfs://ns/hbase',
    'dfs.nameservices': 'ns',
    'dfs.ha.namenodes.ns': '0,1',
    ...Object.fromEntries(
      nameNodes.flatMap(({ address }, id) =>
        ['rpc', 'http'].map((kind) => [`dfs.namenode.${kind}-address.ns.${id}`, address]),
      ),
    ),
  });

  expect(await hdfs.stat('/a')).toMatchObject({ sizeBytes: 5 });
});

test('a token that a server quotes stays out of the error', () => {
  const purpose = {
    subject: '/a',
    user: 'ann',
    role: 'NameNode',
    address: { host: 'nn.test', port: 1 },
  };
  const parts = [
    fc.uint8Array({ minLength: 40, maxLength: 200 }),
    fc.constantFrom('WEBHDFS', 'SWEBHDFS'),
  ];
  fc.assert(
    fc.property(...parts, (secret, kind) => {
      const token = Buffer.concat([
        secret,
        Buffer.from(`${kind} delegation\x0bnn.test:8020`),
      ]).toString('base64url');
      const text = JSON.stringify({
        RemoteException: { exception: 'IOException', message: `bad value "${token}"` },
      });
      expect(failureOf({ status: 400, headers: {}, text }, purpose).reason).toMatch(
        /bad value "TOKEN"$/,
      );
    }),
    { seed: 1 },
  );
});

describe('stores as keytool and openssl write them', () => {
  const PASSWORD = 'secret-word';
  let dir: string;
  const at = (name: string) => path.join(dir, name);

  beforeAll(async () => {
    dir = await mkdtemp(path.join(tmpdir(), 'stores-'));
    const run = (line: string) => {
      const [program, ...args] = line.split(' ');
      return promisify(execFile)(program, args, { cwd: dir });
    };
    const request = 'openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 1';
    await run(`${request} -subj /CN=authority -keyout ca.key -out ca.pem`);
    await run(
      `${request} -subj /CN=node -addext subjectAltName=IP:127.0.0.1 -CA ca.pem -CAkey ca.key -keyout node.key -out node.crt`,
    );
    await run(
      `openssl pkcs12 -export -in node.crt -inkey node.key -certfile ca.pem -out node.p12 -passout pass:${PASSWORD}`,
    );
    await writeFile(at('node.pem'), [
      await readFile(at('node.key')),
      await readFile(at('node.crt')),
    ]);
    await Promise.all([
      run(
        `keytool -importkeystore -srckeystore node.p12 -srcstorepass ${PASSWORD} -destkeystore node.jks -deststoretype JKS -deststorepass ${PASSWORD}`,
      ),
      ...[
        ['JKS', 'ca.jks'],
        ['PKCS12', 'ca.p12'],
      ].map(([type, name]) =>
        run(
          `keytool -importcert -noprompt -file ca.pem -keystore ${name} -storetype ${type} -storepass ${PASSWORD}`,
        ),
      ),
    ]);
  }, 120_000);
  afterAll(() => rm(dir, { recursive: true }));

  /** Against a NameNode that wants a client certificate. */
  async function connect(stores: Record<string, string>, handle = found, requestCert = true) {
    const [pem, ca] = await Promise.all([readFile(at('node.pem')), readFile(at('ca.pem'))]);
    const server = https.createServer({ key: pem, cert: pem, ca, requestCert }, (_, response) =>
      handle(response),
    );
    const { address } = await listen(server);
    const keys = Object.entries(stores).map(([key, value]) => [`ssl.client.${key}`, value]);
    return open({
      'dfs.http.policy': 'HTTPS_ONLY',
      'dfs.namenode.https-address': address,
      'hadoop.ssl.require.client.cert': String(requestCert),
      ...Object.fromEntries(keys),
    });
  }
  const storesOf = (type: string) => ({
    'truststore.location': at(`ca.${type}`),
    'truststore.password': PASSWORD,
    'keystore.location': at(`node.${type}`),
    'keystore.password': PASSWORD,
  });

  test.each(['jks', 'p12', 'pem'])('%s', async (type) => {
    expect(await (await connect(storesOf(type))).stat('/a')).toMatchObject({ sizeBytes: 5 });
  });

  test("a trust store may hold only the server's own certificate, and an unused key store be missing", async () => {
    const stores = {
      'truststore.location': at('node.crt'),
      'keystore.location': at('missing.jks'),
    };
    expect(await (await connect(stores, found, false)).stat('/a')).toBeDefined();
  });

  test('a JKS trust store needs no password', async () => {
    expect(
      await (await connect({ ...storesOf('jks'), 'truststore.password': '' })).stat('/a'),
    ).toBeDefined();
  });

  test.each(
    ['jks', 'p12'].flatMap((type) => ['truststore', 'keystore'].map((store) => [type, store])),
  )('a wrong password for a %s %s is named, and not shown', async (type, store) => {
    const hdfs = await connect({ ...storesOf(type), [`${store}.password`]: 'wrong-word' });
    const error = await hdfs.stat('/a').catch((e) => e);
    expect(error).toMatchObject({
      code: 'InvalidSettings',
      message: expect.stringContaining(`ssl.client.${store}.password`),
    });
    expect(error.message).not.toContain('-word');
  });

  test('a redirect out of TLS is not followed', async () => {
    const dataNode = await mockWebHdfs(found);
    const location = `http://${dataNode.address}/webhdfs/v1/a`;
    const hdfs = await connect(storesOf('pem'), (response) =>
      response.writeHead(307, { location }).end(),
    );

    await expect(hdfs.readFile('/a')).rejects.toMatchObject({ code: 'Untrusted' });
    expect(dataNode.accepted()).toBe(0);
  });

  test('a server without TLS is named as such', async () => {
    const { address } = await mockWebHdfs(found);
    await expect(
      open({ 'dfs.http.policy': 'HTTPS_ONLY', 'dfs.namenode.https-address': address }).stat('/a'),
    ).rejects.toThrow('does not speak TLS');
  });
});
