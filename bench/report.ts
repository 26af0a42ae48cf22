import { formatBytes } from '../lib/text';
import type { Run } from './rig';
import type { Workload } from './workloads';

export interface Measured {
  workload: Workload;
  sizeBytes: number;
  ours: Run[];
  /** Paired with `ours` by index. Empty if the stock loader was not run. */
  stock: Run[];
}

export function median(values: number[]): number {
  const sorted = values.toSorted((a, b) => a - b);
  const middle = (sorted.length - 1) / 2;
  return (sorted[Math.floor(middle)]! + sorted[Math.ceil(middle)]!) / 2;
}

export function ratiosOf({ ours, stock }: Measured): number[] {
  return stock.map((run, i) => run.seconds / ours[i]!.seconds);
}

/** A Markdown table. */
export function tableOf(results: Measured[]): string {
  const seconds = (values: number[]) => (values.length ? `${median(values).toFixed(1)} s` : '');
  const peak = (runs: Run[]) =>
    runs.length ? `${Math.round(Math.max(...runs.map((run) => run.peakBytes)) / 1e6)} MB` : '';
  const rows = results.map((result) => {
    const { workload, ours, stock } = result;
    const ratios = ratiosOf(result);
    const [low, mid, high] = [Math.min(...ratios), median(ratios), Math.max(...ratios)].map((r) =>
      r.toFixed(1),
    );
    return [
      workload.title,
      formatBytes(result.sizeBytes),
      seconds(stock.map((run) => run.seconds)),
      seconds(ours.map((run) => run.seconds)),
      ratios.length ? `${mid} (${low} to ${high})` : '',
      workload.filesPerRegion ? '' : seconds([...ours, ...stock].map((run) => run.copySeconds)),
      peak(stock),
      peak(ours),
    ];
  });
  const head = [
    'Work',
    'Size',
    'Stock',
    'Ours',
    'Times faster',
    'Plain copy',
    'Stock memory',
    'Our memory',
  ];
  return markdownTable(head, rows);
}

export function markdownTable(head: string[], rows: string[][]): string {
  return [head, head.map(() => '---'), ...rows]
    .map((cells) => `| ${cells.join(' | ')} |`)
    .join('\n');
}
