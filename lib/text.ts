// Wording shared by messages, the terminal and the Temporal UI. Safe inside the workflow sandbox.

export function count(amount: number, noun: string, plural = `${noun}s`): string {
  return `${String(amount).replace(/\B(?=(\d{3})+$)/g, ',')} ${amount === 1 ? noun : plural}`;
}

export function formatBytes(sizeBytes: number): string {
  const units = ['kB', 'MB', 'GB', 'TB', 'PB'];
  const power = units.findLastIndex((_, i) => sizeBytes >= 999.95 * 1000 ** i);
  if (power < 0) return `${sizeBytes} B`;
  return `${(sizeBytes / 1000 ** (power + 1)).toFixed(1)} ${units[power]}`;
}

/** One line with nothing that a terminal would act on. */
export function printable(text: string): string {
  return text.replace(
    /[\p{Cc}\u2028\u2029\u202a-\u202e\u2066-\u2069]/gu,
    (char) => `\\u${char.charCodeAt(0).toString(16).padStart(4, '0')}`,
  );
}

/** Keeps both ends, which are the telling parts of a path. */
export function shorten(text: string, maxChars: number): string {
  const chars = [...text];
  if (chars.length <= maxChars) return text;
  const half = Math.floor((maxChars - 1) / 2);
  return [...chars.slice(0, half), '…', ...chars.slice(-half)].join('');
}

/** One word for a POSIX shell, in a command that a person may paste. */
export function shellWord(text: string): string {
  return /^[\w%+,./:@-]+$/.test(text) ? text : `'${text.replaceAll("'", "'\\''")}'`;
}

/** A Markdown code span, inside which no character has a meaning. */
export function codeSpan(text: string): string {
  const longestRun = Math.max(0, ...(text.match(/`+/g) ?? []).map((run) => run.length));
  const fence = '`'.repeat(longestRun + 1);
  const padding = longestRun > 0 ? ' ' : '';
  return `${fence}${padding}${printable(text)}${padding}${fence}`;
}

/** The flag of an option, as `--dry-run` is of `dryRun`. */
export function flagOf(name: string): string {
  return `--${name.replace(/[A-Z]/g, (capital) => `-${capital.toLowerCase()}`)}`;
}
