"""Runs the statements in one JSON file on a local Spark, and writes their answers to another."""

import json
import sys

from pyspark.errors import PySparkException
from pyspark.sql import SparkSession

SETTINGS = {
    "spark.driver.host": "127.0.0.1",
    "spark.driver.bindAddress": "127.0.0.1",
    "spark.ui.enabled": "false",
    "spark.sql.ansi.enabled": "true",
    "spark.sql.session.timeZone": "UTC",
    "spark.sql.shuffle.partitions": "1",
    # For so few rows, compiling a query takes longer than running it.
    "spark.sql.codegen.wholeStage": "false",
}


def answer(spark, statement):
    try:
        return {"rows": [list(row) for row in spark.sql(statement).collect()]}
    except PySparkException as error:
        return {"error": str(error)[:1000]}


def main(statements_path, answers_path):
    spark = SparkSession.builder.master("local[1]").config(map=SETTINGS).getOrCreate()
    spark.sparkContext.setLogLevel("OFF")
    try:
        with open(statements_path, encoding="utf-8") as statements:
            answers = [answer(spark, statement) for statement in json.load(statements)]
    finally:
        spark.stop()
    with open(answers_path, "w", encoding="utf-8") as out:
        json.dump(answers, out)


if __name__ == "__main__":
    main(*sys.argv[1:])
