// The command and the plugin on a Temporal service that is set up in other people's ways.
import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { readFile } from 'node:fs/promises';
import { createServer } from 'node:http';
import { createRequire } from 'node:module';
import { type AddressInfo, connect, type Server } from 'node:net';
import path from 'node:path';
import { json } from 'node:stream/consumers';
import { createServer as createTlsServer } from 'node:tls';
import { JSONToPayload, payloadToJSON } from '@temporalio/common/lib/proto-utils';
import { NativeConnection, Worker } from '@temporalio/worker';
import { expect, onTestFinished, test, vi } from 'vitest';
import { HBaseBulkLoadPlugin } from '../../worker';
import { BulkLoadClient } from '../../client';
import { ROOT, runCommand, startCommand, succeed } from '../support/command';
import { prepareFiles } from '../support/imports';
import { failureOf, useLoads, workflowBundle } from '../support/loads';
import { dataConverter } from '../support/payload-codec.mjs';
import { temporalAddress } from '../support/sandbox';
import { scratchDir, useTables } from '../support/tables';
import { TemporalServer } from '../support/temporal-server';

const CONVERTER = ['--data-converter', path.join(ROOT, 'test/support/payload-codec.mjs')];

const tables = useTables();
const loads = useLoads();

const on = (env = {}) => ({
  env: { ...tables.sandbox.env, TEMPORAL_ADDRESS: temporalAddress(), ...env },
});

async function listen(server: Server): Promise<string> {
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void server.close());
  return `127.0.0.1:${(server.address() as AddressInfo).port}`;
}

function startWorker(args: string[], env = {}) {
  const worker = startCommand(['worker', ...args], on(env));
  onTestFinished(() => void worker.child.kill('SIGKILL'));
  return worker.printed(/Ready for loads/);
}

/** The variables that lead to a codec server with the keys of `dataConverter`. */
async function startCodecServer() {
  const server = createServer(async (request, response) => {
    const { authorization, 'x-namespace': namespace } = request.headers;
    const [, verb] = /^\/default\/(encode|decode)$/.exec(request.url) ?? [];
    if (!verb || namespace !== 'default') return response.writeHead(404).end();
    if (authorization !== 'Bearer right') return response.writeHead(401).end();
    const { payloads } = (await json(request)) as { payloads };
    const changed = await dataConverter.payloadCodecs[0][verb](payloads.map(JSONToPayload));
    response.end(JSON.stringify({ payloads: changed.map(payloadToJSON) }));
  });
  return {
    TEMPORAL_CODEC_ENDPOINT: `http://${await listen(server)}/{namespace}/`,
    TEMPORAL_CODEC_AUTH: 'Bearer right',
  };
}

test('encrypted payloads are read with a data converter or a codec server', async () => {
  // Its own, so that the listing holds no other test's loads.
  const temporal = await TemporalServer.start();
  onTestFinished(() => temporal.stop());
  const env = { TEMPORAL_ADDRESS: temporal.address };
  const codec = await startCodecServer();
  const run = (args: string[], more = {}) => runCommand(args, on({ ...env, ...more }));
  const [{ target, written, mend }] = await Promise.all([
    tables.prepareStuck(),
    startWorker(CONVERTER, env),
  ]);

  const stuck = await run(['load', target.source, target.table, '--json', ...CONVERTER]);
  expect(stuck).toMatchObject({ code: 3, stderr: expect.stringContaining('name quota') });
  const { id } = JSON.parse(stuck.stdout);
  const unserved = new BulkLoadClient({ client: temporal.client, taskQueue: 'unserved' });
  await unserved.start({ source: '/plain', table: 'plain' });

  const [blind, listing, wrongKey, refused, decoded] = await Promise.all([
    run(['cancel', id]),
    run(['status']),
    run(['status', id, ...CONVERTER], { PAYLOAD_KEY: 'other' }),
    run(['status', id], { ...codec, TEMPORAL_CODEC_AUTH: 'Bearer wrong' }),
    run(['status', '--json'], codec),
  ]);
  expect(blind.stderr).toMatch(
    /^Error: .*cannot be decoded.*CODEC_ENDPOINT.*--data-converter.*\n$/,
  );
  expect(listing).toMatchObject({ code: 0, stdout: expect.stringContaining(id) });
  expect(listing.stdout).toMatch(/plain +\/plain/);
  expect(listing.stderr).toMatch(/1 load could not be read[^]*--data-converter/);
  expect(wrongKey.stderr).toMatch(/^Error: --data-converter .*cannot decode.*keys\.\n$/);
  expect(refused.stderr).toMatch(/^Error: codec server .*HTTP 401.*TEMPORAL_CODEC_AUTH/);
  expect(refused.stderr).not.toContain('wrong');
  expect(JSON.parse(decoded.stdout).loads[0]).toMatchObject({
    id,
    state: 'stuck',
    table: target.table,
  });

  expect((await run(['cancel', id], codec)).stdout).toContain('8 files, kept in');
  await mend();
  expect((await run(['retry', id], codec)).code).toBe(0);
  await tables.expectHolds(target.table, written);
  const { events } = await temporal.client.workflow.getHandle(id).fetchHistory();
  const [input] = events[0].workflowExecutionStartedEventAttributes.input.payloads;
  expect(Buffer.from(input.metadata.encoding).toString()).toBe('binary/encrypted');
});

test("a worker takes the temporal command's TLS variables and codec server", async () => {
  const dir = await scratchDir();
  const [crt, key] = [path.join(dir, 'crt'), path.join(dir, 'key')];
  const request =
    'req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 1 -subj /CN=t';
  const extensions = ['subjectAltName=DNS:temporal', 'basicConstraints=critical,CA:FALSE'];
  await succeed('openssl', [
    ...request.split(' '),
    ...extensions.flatMap((extension) => ['-addext', extension]),
    ...['-keyout', key, '-out', crt],
  ]);
  const pem = { cert: await readFile(crt, 'utf8'), key: await readFile(key, 'utf8') };
  // The development server has no TLS of its own.
  const mutual = { ...pem, ca: pem.cert, requestCert: true, ALPNProtocols: ['h2'] };
  const front = createTlsServer(mutual, (near) => {
    const far = connect(Number(temporalAddress().split(':')[1]), '127.0.0.1');
    for (const socket of [near, far]) socket.on('error', () => [near, far].map((s) => s.destroy()));
    near.pipe(far).pipe(near);
  });
  const common = { TEMPORAL_ADDRESS: await listen(front), TEMPORAL_TLS_SERVER_NAME: 'temporal' };
  const queue = ['--task-queue', randomUUID()];
  const files = { TEMPORAL_TLS_CERT: crt, TEMPORAL_TLS_KEY: key, TEMPORAL_TLS_CA: crt };
  const [{ target, written }] = await Promise.all([
    tables.prepareAligned(),
    startWorker(queue, { ...common, ...files, ...(await startCodecServer()) }),
  ]);
  const data = {
    TEMPORAL_TLS_CERT_DATA: pem.cert,
    TEMPORAL_TLS_KEY_DATA: pem.key,
    TEMPORAL_TLS_CA_DATA: pem.cert,
  };

  const args = ['load', target.source, target.table, '--json', ...queue, ...CONVERTER];
  const { code, stdout, stderr } = await runCommand(args, on({ ...common, ...data }));

  expect(code, stderr).toBe(0);
  await tables.expectHolds(target.table, written);
  const { id } = JSON.parse(stdout);
  expect((await failureOf(loads.client.status(id))).message).toContain('binary/encrypted');
});

test('workflows and activities run in separate workers', async () => {
  const connection = await NativeConnection.connect({ address: temporalAddress() });
  onTestFinished(() => connection.close());
  const taskQueue = randomUUID();
  const create = (plugin: object, options: object) =>
    Worker.create({
      connection,
      taskQueue,
      plugins: [new HBaseBulkLoadPlugin(plugin)],
      ...options,
    });
  const clusters = { default: loads.settings };
  const activities = await create({ only: 'activities', clusters }, { activities: { own() {} } });
  const workflows = await create(
    { only: 'workflows', clusters: { default: { confDirs: ['/no/such/dir'] } } },
    { workflowBundle: await workflowBundle() },
  );
  const { target, written } = await tables.prepareAligned();
  const client = new BulkLoadClient({ client: loads.temporal, taskQueue });
  const pollers = async (taskQueueType: number) => {
    const request = { namespace: 'default', taskQueue: { name: taskQueue }, taskQueueType };
    return (await loads.temporal.workflowService.describeTaskQueue(request)).pollers.length;
  };

  await activities.runUntil(async () => {
    await expect.poll(() => pollers(2), { timeout: 60_000 }).toBe(1);
    expect(await pollers(1)).toBe(0);
    await workflows.runUntil(client.load(target));
  });

  await tables.expectHolds(target.table, written);
});

test('a worker with only activities of its own is warned that it gets workflows', () => {
  const warn = vi.spyOn(process, 'emitWarning').mockImplementation(() => undefined);
  // Only the built plugin has workflows to point to.
  const plugin = new (createRequire(__filename)(ROOT).HBaseBulkLoadPlugin)({ clusters: {} });

  plugin.configureWorker({ taskQueue: 'q' });
  expect(warn).not.toHaveBeenCalled();

  const options = plugin.configureWorker({ taskQueue: 'q', activities: { own() {} } });
  expect(options.workflowsPath).toBeDefined();
  expect(warn).toHaveBeenCalledWith(expect.stringContaining("only: 'activities'"));
});

const execute = (type: string, workflowId: string, input: object) =>
  loads.temporal.workflow.execute(type, { workflowId, taskQueue: loads.taskQueue, args: [input] });

test("the work directory knows the latest load under a caller's own ID", async () => {
  const [finished, stuck] = await Promise.all([tables.prepareAligned(), tables.prepareStuck()]);
  const id = `dag/${randomUUID()}/ü`;
  const verify = () => execute('hbaseVerifyLoad', randomUUID(), { id });

  await execute('hbaseBulkLoad', id, finished.target);
  expect(await verify()).toMatchObject({ table: finished.target.table });

  await failureOf(execute('hbaseBulkLoad', id, { ...stuck.target, failWhenStuck: true }));
  expect(await execute('hbaseSettleLoad', randomUUID(), { id, discard: true })).toMatchObject({
    discarded: { files: 8 },
  });

  await execute('hbaseBulkLoad', id, finished.target);
  expect(await verify()).toMatchObject({ table: finished.target.table });
  expect((await failureOf(loads.client.verify(`${id}2`))).message).toContain('--dry-run');
});

// The server takes up to a minute to delete a history.
test("verify takes a caller's own ID once its history is gone", { tags: 'long' }, async () => {
  const { table, request } = await prepareFiles(tables, { 'in.tsv': 'a\t1\n' });
  const workflowId = `load-${randomUUID()}`;
  await execute('hbaseImport', workflowId, { ...request, columns: 'HBASE_ROW_KEY,d:x' });
  await loads.temporal.workflowService.deleteWorkflowExecution({
    namespace: 'default',
    workflowExecution: { workflowId },
  });
  const status = () => loads.client.status(workflowId).catch((error) => error.code);
  await expect.poll(status, { timeout: 120_000, interval: 1000 }).toBe('NotFound');

  expect(await loads.client.verify(workflowId)).toMatchObject({ table, samples: 1 });
});
