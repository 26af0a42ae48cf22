import { once } from 'node:events';
import { createServer, request } from 'node:http';
import type { AddressInfo } from 'node:net';

interface Hold {
  table: string;
  steps: RegExp[];
  reached(): void;
}

/** A proxy for a NameNode, which stops any release's worker at a chosen WebHDFS call. */
export class NameNodeGate {
  private readonly holds = new Set<Hold>();
  private readonly server;

  constructor(port: number) {
    this.server = createServer((near, answer) => {
      const { url: path, method, headers } = near;
      if (this.isHeld(decodeURIComponent(path))) return;
      const far = request({ host: '127.0.0.1', port, path, method, headers }, (reply) =>
        reply.pipe(answer.writeHead(reply.statusCode, reply.headers)),
      );
      near.pipe(far.on('error', () => answer.destroy()));
    });
  }

  /** Returns its address. */
  async listen(): Promise<string> {
    await once(this.server.listen(0, '127.0.0.1'), 'listening');
    return `127.0.0.1:${(this.server.address() as AddressInfo).port}`;
  }

  /** Once calls about the table have matched the earlier steps, none that matches the last arrives. */
  hold(table: string, steps: RegExp[]): { reached: Promise<void>; lift(): void } {
    const hold = { table, steps: [...steps] } as Hold;
    this.holds.add(hold);
    const reached = new Promise<void>((resolve) => (hold.reached = resolve));
    return { reached, lift: () => void this.holds.delete(hold) };
  }

  close(): void {
    this.server.close().closeAllConnections();
  }

  private isHeld(call: string): boolean {
    const hold = [...this.holds].find((h) => call.includes(h.table) && h.steps[0].test(call));
    if (hold?.steps.length !== 1) return void hold?.steps.shift();
    hold.reached();
    return true;
  }
}
