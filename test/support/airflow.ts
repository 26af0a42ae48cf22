import { randomUUID } from 'node:crypto';
import { mkdtemp, readFile, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import path from 'node:path';
import { expect, vi } from 'vitest';
import { LOOPBACK, pickPorts } from '../../lib/loopback-ports';
import { type Running, start, succeed } from './command';
import { PYTHON_EXAMPLES, pythonWith } from './python';

const PATIENTLY = { timeout: 180_000, interval: 1000 };
const DAG = 'hbase_load';

/** Airflow's API server and scheduler on a database of their own, running the example DAG. */
export class Airflow {
  readonly services: Running[] = [];

  private constructor(
    private readonly home: string,
    private readonly url: string,
  ) {}

  static async start(temporalAddress: string): Promise<Airflow> {
    const bin = await pythonWith('apache-airflow==3.3.2');
    const home = await mkdtemp(path.join(tmpdir(), 'airflow-'));
    const { port } = await pickPorts(['port']);
    const airflow = new Airflow(home, `http://${LOOPBACK}:${port}`);
    const env = {
      PATH: `${bin}${path.delimiter}${process.env.PATH}`,
      TEMPORAL_ADDRESS: temporalAddress,
      AIRFLOW_HOME: home,
      AIRFLOW__API__BASE_URL: airflow.url,
      AIRFLOW__API_AUTH__JWT_SECRET: randomUUID() + randomUUID(),
      AIRFLOW__CORE__DAGS_ARE_PAUSED_AT_CREATION: 'false',
      AIRFLOW__CORE__DAGS_FOLDER: PYTHON_EXAMPLES,
      AIRFLOW__CORE__LOAD_EXAMPLES: 'false',
      AIRFLOW__CORE__PARALLELISM: '2',
      AIRFLOW__CORE__SIMPLE_AUTH_MANAGER_ALL_ADMINS: 'true',
    };
    const [program, options] = [path.join(bin, 'airflow'), { env, cwd: home }];
    try {
      await succeed(program, ['db', 'migrate'], options);
      await succeed(program, ['dags', 'reserialize'], options);
      airflow.services.push(
        start(program, ['api-server', '--host', LOOPBACK, '--port', String(port)], options),
        // Its server of logs would listen on every interface.
        start(program, ['scheduler', '--skip-serve-logs'], options),
      );
      await vi.waitFor(() => airflow.call(''), PATIENTLY);
    } catch (error) {
      await airflow.stop();
      throw error;
    }
    return airflow;
  }

  async stop(): Promise<void> {
    for (const { child } of this.services) child.kill('SIGTERM');
    await Promise.all(this.services.map(({ ended }) => ended));
    await rm(this.home, { recursive: true });
  }

  async trigger(runId: string, conf: object): Promise<void> {
    await this.call('/dagRuns', { dag_run_id: runId, logical_date: null, conf });
  }

  /** Has a run's task done again, as an operator would. */
  async clear(runId: string): Promise<void> {
    await this.call(`/dagRuns/${runId}/clear`, { dry_run: false });
  }

  task(runId: string): Promise<{ state: string; try_number: number; pid: number }> {
    return this.call(`/dagRuns/${runId}/taskInstances/load`);
  }

  async untilEnded(runId: string): ReturnType<Airflow['task']> {
    const state = async () => (await this.call(`/dagRuns/${runId}`)).state;
    await expect.poll(state, PATIENTLY).toMatch(/^(success|failed)$/);
    return this.task(runId);
  }

  async untilLogged(runId: string, attempt: number, pattern: RegExp): Promise<RegExpMatchArray> {
    const dir = path.join(this.home, 'logs', `dag_id=${DAG}`, `run_id=${runId}`, 'task_id=load');
    const log = () => readFile(path.join(dir, `attempt=${attempt}.log`), 'utf8');
    await expect.poll(log, PATIENTLY).toMatch(pattern);
    return (await log()).match(pattern)!;
  }

  private async call(route: string, body?: object) {
    const { access_token } = await (await fetch(`${this.url}/auth/token`)).json();
    const response = await fetch(`${this.url}/api/v2/dags/${DAG}${route}`, {
      method: body ? 'POST' : 'GET',
      headers: { authorization: `Bearer ${access_token}`, 'content-type': 'application/json' },
      body: JSON.stringify(body),
    });
    if (!response.ok) throw new Error(`Airflow, ${route}: ${await response.text()}`);
    return response.json();
  }
}
