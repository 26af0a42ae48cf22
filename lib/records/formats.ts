/** What the `format` option can be. */
export const FORMAT_NAMES = ['tsv', 'csv'] as const;
