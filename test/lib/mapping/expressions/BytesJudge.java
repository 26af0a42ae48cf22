import java.math.BigDecimal;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HexFormat;
import org.apache.hadoop.hbase.util.Bytes;

/** For each line "FUNCTION TEXT" of a file, prints in hexadecimal what HBase and Java make of it. */
public final class BytesJudge {
  public static void main(String[] args) throws Exception {
    for (String line : Files.readAllLines(Path.of(args[0]))) {
      String[] parts = line.split(" ", 2);
      System.out.println(HexFormat.of().formatHex(bytesOf(parts[0], parts[1])));
    }
  }

  private static byte[] bytesOf(String function, String text) {
    return switch (function) {
      case "boolean_bytes" -> Bytes.toBytes(Boolean.parseBoolean(text));
      case "short_bytes" -> Bytes.toBytes(Short.parseShort(text));
      case "int_bytes" -> Bytes.toBytes(Integer.parseInt(text));
      case "long_bytes" -> Bytes.toBytes(Long.parseLong(text));
      case "float_bytes" -> Bytes.toBytes(Float.parseFloat(text));
      case "double_bytes" -> Bytes.toBytes(Double.parseDouble(text));
      case "decimal_bytes" -> Bytes.toBytes(new BigDecimal(text));
      case "java_hash" -> Bytes.toBytes(String.valueOf(text.hashCode()));
      default -> throw new IllegalArgumentException("Unknown function " + function);
    };
  }
}
