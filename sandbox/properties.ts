// The two formats that the daemons read their settings in.
export type Properties = Record<string, string | number | boolean>;

/** By file name. */
export type SiteFiles = Record<string, Properties>;

export function siteXml(properties: Properties): string {
  const escape = (text: string): string => text.replaceAll('&', '&amp;').replaceAll('<', '&lt;');
  const lines = Object.entries(properties).map(
    ([name, value]) =>
      `  <property><name>${name}</name><value>${escape(String(value))}</value></property>\n`,
  );
  return `<?xml version="1.0" encoding="UTF-8"?>\n<configuration>\n${lines.join('')}</configuration>\n`;
}

export function javaProperties(properties: Properties): string {
  const escape = (char: string): string => `\\u${char.charCodeAt(0).toString(16).padStart(4, '0')}`;
  return Object.entries(properties)
    .map(([name, value]) => `${name}=${String(value).replace(/[^ -~]|\\/g, escape)}\n`)
    .join('');
}
