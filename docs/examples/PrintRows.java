import org.apache.hadoop.hbase.*;
import org.apache.hadoop.hbase.client.*;
import org.apache.hadoop.hbase.util.Bytes;

/** Prints each row of a table, through HBase's own client. */
public class PrintRows {
  public static void main(String[] args) throws Exception {
    try (Connection hbase = ConnectionFactory.createConnection();
        Table table = hbase.getTable(TableName.valueOf(args[0]));
        ResultScanner rows = table.getScanner(new Scan())) {
      for (Result row : rows) {
        System.out.print(Bytes.toString(row.getRow()));
        for (Cell cell : row.rawCells()) {
          System.out.printf(
              "  %s:%s=%s",
              Bytes.toString(CellUtil.cloneFamily(cell)),
              Bytes.toString(CellUtil.cloneQualifier(cell)),
              Bytes.toString(CellUtil.cloneValue(cell)));
        }
        System.out.println();
      }
    }
  }
}
