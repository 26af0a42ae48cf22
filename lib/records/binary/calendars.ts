/** Which of a file's times count days before 1582 in the Julian calendar. */
export interface Calendars {
  isJulian: boolean;
  isInt96Julian: boolean;
}

/** Spark and Hive say so in the metadata of Parquet and Avro. */
export function calendarsOf(notes: Map<string, string | undefined>): Calendars {
  const spark = parseFloat(notes.get('org.apache.spark.version') ?? '');
  const isOldHive =
    (notes.get('writer.date.proleptic') ?? notes.get('writer.proleptic')) === 'false';
  return {
    isJulian: isOldHive || spark < 3 || notes.has('org.apache.spark.legacyDateTime'),
    isInt96Julian: isOldHive || spark < 3.1 || notes.has('org.apache.spark.legacyINT96'),
  };
}
