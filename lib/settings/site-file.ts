import { existsSync, readFileSync } from 'node:fs';
import path from 'node:path';
import { parseXml, XmlElement, XmlError } from '@rgrove/parse-xml';
import { invalidSettings, messageOf } from '../errors';

export interface Property {
  name: string;
  /** Missing when empty: Hadoop then keeps the earlier value. */
  value: string | undefined;
  final: boolean;
  /** File and line. */
  origin: string;
}

interface SiteFile {
  path: string;
  text: string;
  includedBy: string[];
}

/** The properties of a site XML file and of the files it includes, in order. */
export function readSiteFile(file: string, includedBy: string[] = []): Property[] {
  const site = { path: file, text: readText(file), includedBy };
  const root = parseRoot(site);
  if (includedBy.length === 0 && localName(root) !== 'configuration') {
    throw invalidSettings(
      originOf(root, site),
      `the top element is <${root.name}>, not <configuration>`,
    );
  }
  return propertiesIn(root, site);
}

function readText(file: string): string {
  try {
    return new TextDecoder('utf-8', { fatal: true }).decode(readFileSync(file));
  } catch (cause) {
    const reason = `it cannot be read as UTF-8 text (${messageOf(cause)})`;
    throw invalidSettings(file, reason, undefined, cause);
  }
}

function parseRoot(site: SiteFile): XmlElement {
  try {
    return parseXml(site.text, { includeOffsets: true }).root!;
  } catch (cause) {
    if (!(cause instanceof XmlError)) throw cause;
    const problem = cause.message.replace(/ \(line \d+[^]*/, '');
    const remedy = 'A site file must be well-formed XML in UTF-8.';
    throw invalidSettings(`${site.path}:${cause.line}`, problem, remedy, cause);
  }
}

function propertiesIn(element: XmlElement, site: SiteFile): Property[] {
  if (localName(element) === 'property') return propertyOf(element, site);
  if (localName(element) === 'include') return include(element, site);
  return childrenOf(element).flatMap((child) => propertiesIn(child, site));
}

function propertyOf(element: XmlElement, site: SiteFile): Property[] {
  const field = (name: string): string | undefined =>
    childrenOf(element).findLast((child) => localName(child) === name)?.text ??
    element.attributes[name];
  const name = field('name')?.trim();
  if (!name) return [];
  const final = field('final')?.trim() === 'true';
  return [{ name, value: field('value') || undefined, final, origin: originOf(element, site) }];
}

function include(element: XmlElement, site: SiteFile): Property[] {
  const origin = originOf(element, site);
  const href = element.attributes.href?.replace(/^file:(\/\/)?/i, '');
  if (!href) throw invalidSettings(origin, 'the include has no href');
  if (/^[a-z][\w+.-]*:\/\//i.test(href)) {
    throw invalidSettings(
      origin,
      `it includes ${href}, which is not a file`,
      'Include a local copy.',
    );
  }
  const target = path.resolve(path.dirname(site.path), href);
  const chain = [...site.includedBy, site.path];
  if (chain.includes(target)) throw invalidSettings(origin, `${target} includes itself`);
  if (existsSync(target)) return readSiteFile(target, chain);
  const fallback = childrenOf(element).find((child) => localName(child) === 'fallback');
  if (!fallback) throw invalidSettings(origin, `the included file ${target} does not exist`);
  return propertiesIn(fallback, site);
}

function childrenOf(element: XmlElement): XmlElement[] {
  return element.children.filter((child) => child instanceof XmlElement);
}

function localName({ name }: XmlElement): string {
  return name.slice(name.indexOf(':') + 1);
}

function originOf({ start }: XmlElement, site: SiteFile): string {
  return `${site.path}:${site.text.slice(0, start).split('\n').length}`;
}
