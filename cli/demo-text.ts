export const DEMO_ROWS = 400_000;
export const DEMO_FAMILIES = ['sensor', 'reading'];
export const DEMO_COLUMNS = 'HBASE_ROW_KEY,sensor:site,sensor:floor,reading:celsius';

/** Shares no factor with the number of rows, so stepping by it visits each once, out of order. */
const STRIDE = 150_001;

export function demoRow(number: number): Buffer {
  return Buffer.from(`sensor-${String(number).padStart(6, '0')}`);
}

export function demoCsv(): string {
  const lines = Array.from({ length: DEMO_ROWS }, (_, index) => {
    const row = (index * STRIDE) % DEMO_ROWS;
    const celsius = (18 + 6 * Math.sin(row)).toFixed(1);
    return `${demoRow(row).toString()},"Hall ${row % 97}, north",${row % 12},${celsius}\n`;
  });
  return `id,site,floor,celsius\n${lines.join('')}`;
}
